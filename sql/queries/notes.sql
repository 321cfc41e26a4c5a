-- name: subjects
-- The newest open ones of each kind, and the failures named.
SELECT r.id, r.kind, r.content, r.status, coalesce(f.attempt, r.content) AS text,
       coalesce(f.reason, '') AS reason,
       ARRAY(
           SELECT episode.source_id
           FROM stash.sources fact
           JOIN stash.sources episode
               ON episode.namespace_id = :namespace_id AND episode.record_id = fact.source_id
           WHERE fact.namespace_id = :namespace_id AND fact.record_id = r.id
       ) AS grounds
FROM (
    SELECT newest.*
    FROM unnest(ARRAY['goal', 'failure', 'hypothesis']) AS wanted (kind)
    CROSS JOIN LATERAL (
        SELECT id, kind, content, status FROM stash.live
        WHERE namespace_id = :namespace_id AND kind = wanted.kind
          AND status IN ('active', 'current', 'proposed', 'testing')
        ORDER BY occurred_at DESC, id DESC LIMIT :limit
    ) newest
    UNION
    SELECT id, kind, content, status FROM stash.live
    WHERE namespace_id = :namespace_id AND id = ANY (:failure_ids)
) r
LEFT JOIN stash.failures f ON f.namespace_id = :namespace_id AND f.id = r.id
ORDER BY r.id DESC;

-- name: citing
-- Hidden notes count too: they come back if they are restored.
SELECT n.id, n.about_id AS subject_id, s.source_id AS episode_id, r.status AS effect
FROM stash.sources s
JOIN stash.notes n ON n.namespace_id = :namespace_id AND n.id = s.record_id
JOIN stash.records r ON r.namespace_id = :namespace_id AND r.id = n.id
WHERE s.namespace_id = :namespace_id AND s.source_id = ANY (:ids) AND s.source_id <> n.about_id;

-- name: add
INSERT INTO stash.notes (namespace_id, id, about_id)
SELECT :namespace_id, * FROM unnest(:ids::bigint[], :about_ids::bigint[]);

-- name: subjects_of
-- An id is a note's or, if the note was erased, its subject's.
SELECT ARRAY(
    SELECT id FROM stash.live
    WHERE namespace_id = :namespace_id AND kind = :kind AND id = ANY (:ids::bigint[] || ARRAY(
        SELECT about_id FROM stash.notes WHERE namespace_id = :namespace_id AND id = ANY (:ids)
    ))
    ORDER BY id
);

-- name: evidence
-- What the notes about one subject rest on, oldest first.
SELECT n.status AS effect, n.confidence AS weight,
       evidence.id, evidence.kind, evidence.occurred_at, e.session
FROM (
    SELECT * FROM stash.live_notes WHERE namespace_id = :namespace_id AND about_id = :id
    ORDER BY id LIMIT :limit
) n
JOIN stash.sources s ON s.namespace_id = :namespace_id AND s.record_id = n.id AND s.source_id <> :id
JOIN stash.live evidence ON evidence.namespace_id = :namespace_id AND evidence.id = s.source_id
LEFT JOIN stash.episodes e ON e.namespace_id = :namespace_id AND e.id = s.source_id
ORDER BY n.id;

-- name: open_hypotheses
SELECT h.id, h.prior
FROM stash.hypotheses h
JOIN stash.live r USING (namespace_id, id)
WHERE h.namespace_id = :namespace_id AND h.id = ANY (:ids) AND r.status IN ('proposed', 'testing')
ORDER BY r.id;

-- name: set_confidence
UPDATE stash.records SET confidence = :confidence WHERE namespace_id = :namespace_id AND id = :id;

-- name: on_corrected
SELECT ARRAY(
    SELECT n.id
    FROM stash.records episode
    JOIN stash.sources s ON s.namespace_id = :namespace_id AND s.source_id = episode.id
    JOIN stash.notes n ON n.namespace_id = :namespace_id AND n.id = s.record_id
    WHERE episode.namespace_id = :namespace_id AND episode.id = ANY (:ids)
      AND episode.status = 'superseded'
);
