-- name: hide
-- One that went with another and is now named no longer comes back with that other.
UPDATE stash.records r SET forgotten_at = now(), forgotten_with = hidden.root
FROM unnest(:ids::bigint[], :roots::bigint[]) AS hidden (id, root)
WHERE r.namespace_id = :namespace_id AND r.id = hidden.id AND r.id = ANY (:ids)
  AND (r.forgotten_at IS NULL OR (hidden.root = r.id AND r.forgotten_with <> r.id))
RETURNING r.id, r.kind AS type;

-- name: unhide
-- What was forgotten by name stays so, unless it is the record being restored.
UPDATE stash.records
SET forgotten_at = NULL, forgotten_with = NULL,
    expires_at = CASE WHEN expires_at > now() THEN expires_at END
WHERE namespace_id = :namespace_id AND id = ANY (:ids)
  AND forgotten_at IS NOT NULL AND (forgotten_with <> id OR id = :root)
RETURNING id;

-- name: dependants
SELECT ARRAY(
    SELECT DISTINCT record_id FROM stash.sources
    WHERE namespace_id = :namespace_id AND source_id = ANY (:ids)
);

-- name: went_with
SELECT ARRAY(
    SELECT id FROM stash.records
    WHERE namespace_id = :namespace_id AND forgotten_with = ANY (:ids) AND forgotten_at IS NOT NULL
);

-- name: unsupported
-- Those of the records that have lost what they need, each with the forgetting to blame.
SELECT r.id, support.root
FROM stash.records r
CROSS JOIN LATERAL (
    SELECT count(*) AS cited, count(root) AS lost,
           (array_agg(root ORDER BY lost_at DESC) FILTER (WHERE root IS NOT NULL))[1] AS root
    FROM (
        SELECT coalesce(source.forgotten_with, s.withheld_for) AS root,
               source.forgotten_at AS lost_at
        FROM stash.sources s
        JOIN stash.records source ON (source.namespace_id, source.id) = (s.namespace_id, s.source_id)
        WHERE s.namespace_id = r.namespace_id AND s.record_id = r.id
    ) sources
) support
WHERE r.namespace_id = :namespace_id AND r.id = ANY (:ids) AND r.forgotten_at IS NULL
  AND support.lost > 0 AND (r.kind <> ALL (:kinds) OR support.lost = support.cited)
UNION ALL
SELECT r.id, (
    SELECT coalesce(max(root), (
        SELECT max(withheld_for) FROM stash.sources
        WHERE namespace_id = r.namespace_id AND source_id = r.id
    ), r.id)
    FROM stash.cuts WHERE namespace_id = r.namespace_id AND episode_id = r.id
)
FROM stash.records r
WHERE r.namespace_id = :namespace_id AND r.id = ANY (:ids) AND r.forgotten_at IS NULL
  AND r.kind = 'episode' AND r.content = '';

-- name: taken_along
-- The fact that a forgotten correction replaced, and the facts of a forgotten standing statement.
SELECT c.old_id AS id, gone.forgotten_with AS root
FROM stash.contradictions c
JOIN stash.sources s ON (s.namespace_id, s.record_id) = (c.namespace_id, c.id)
JOIN stash.episodes e ON (e.namespace_id, e.id) = (s.namespace_id, s.source_id)
JOIN stash.records gone ON gone.namespace_id = c.namespace_id AND gone.id IN (c.new_id, e.id)
WHERE c.namespace_id = :namespace_id AND c.id = ANY (:ids) AND gone.forgotten_at IS NOT NULL
  AND (SELECT true FROM stash.live WHERE namespace_id = :namespace_id AND id = c.old_id)
UNION
SELECT fact.record_id, r.id
FROM stash.records r
JOIN stash.sources own ON (own.namespace_id, own.record_id) = (r.namespace_id, r.id)
JOIN stash.sources fact ON (fact.namespace_id, fact.source_id) = (own.namespace_id, own.source_id)
WHERE r.namespace_id = :namespace_id AND r.id = ANY (:ids) AND r.kind || '' = 'standing'
  AND r.forgotten_with = r.id AND fact.withheld_for = r.id
  AND (SELECT kind = 'fact' FROM stash.live WHERE namespace_id = :namespace_id AND id = fact.record_id);

-- name: named
SELECT ARRAY(
    SELECT id FROM stash.records
    WHERE namespace_id = :namespace_id AND id = ANY (:ids) AND forgotten_with = id
);

-- name: leave_to_others
-- What went with these records, but comes back if another forgetting is restored, goes with that.
UPDATE stash.records r SET forgotten_with = coalesce(CASE
    WHEN r.id = ANY (:episode_ids) AND r.content = '' THEN (
        SELECT max(root) FROM stash.cuts
        WHERE namespace_id = :namespace_id AND episode_id = r.id AND spans <> '[]'
          AND root <> ALL (:ids)
    )
    WHEN r.kind = 'fact' THEN (
        SELECT max(coalesce(s.withheld_for, source.forgotten_with))
        FROM stash.sources s
        JOIN stash.records source ON (source.namespace_id, source.id) = (s.namespace_id, s.source_id)
        WHERE s.namespace_id = :namespace_id AND s.record_id = r.id
          AND coalesce(s.withheld_for, source.forgotten_with) <> ALL (:ids)
    )
END, r.forgotten_with)
WHERE r.namespace_id = :namespace_id AND r.forgotten_with = ANY (:ids)
  AND r.forgotten_at IS NOT NULL AND r.forgotten_with <> r.id AND r.kind IN ('episode', 'fact');

-- name: read_again
-- A repetition that was cut before the worker came to it has never been read.
INSERT INTO stash.arrivals (namespace_id, record_id, kind, event)
SELECT :namespace_id, episode.id, 'episode', 'redo' FROM unnest(:ids::bigint[]) AS episode (id)
WHERE NOT EXISTS (
    SELECT FROM stash.sources
    WHERE (namespace_id, record_id, source_id) = (:namespace_id, :root, episode.id)
);

-- name: delete
DELETE FROM stash.records WHERE namespace_id = :namespace_id AND id = ANY (:ids) RETURNING id;

-- name: orphans
-- Of records that have just lost a source for good, those that cannot stay without it.
SELECT ARRAY(
    SELECT r.id FROM stash.records r
    WHERE r.namespace_id = :namespace_id AND r.id = ANY (:ids)
      AND (r.kind <> ALL (:kinds) OR NOT EXISTS (
          SELECT FROM stash.sources s WHERE s.namespace_id = r.namespace_id AND s.record_id = r.id
      ))
);

-- name: locate
SELECT r.namespace_id, n.slug AS namespace, r.forgotten_with
FROM stash.records r
JOIN stash.namespaces n ON n.id = r.namespace_id
WHERE r.id = :id;

-- name: roots_of
-- The forgettings that hide these episodes, or some of their words.
SELECT ARRAY(
    SELECT forgotten_with FROM stash.records
    WHERE namespace_id = :namespace_id AND id = ANY (:ids) AND forgotten_at IS NOT NULL
    UNION
    SELECT withheld_for FROM stash.sources
    WHERE namespace_id = :namespace_id AND source_id = ANY (:ids) AND withheld_for IS NOT NULL
    UNION
    SELECT root FROM stash.cuts WHERE namespace_id = :namespace_id AND episode_id = ANY (:ids)
);

-- name: recallable
SELECT id, content FROM stash.live
WHERE namespace_id = :namespace_id AND id = ANY (:ids) AND kind = ANY (:kinds)
ORDER BY id;

-- name: matches
-- The records in full, each with the facts that it gave.
SELECT r.id, r.kind, r.content, ARRAY(
    SELECT jsonb_build_object('id', fact.id, 'content', fact.content, 'quote', s.quote)
    FROM stash.sources s
    JOIN stash.live fact ON (fact.namespace_id, fact.id) = (s.namespace_id, s.record_id)
    WHERE (s.namespace_id, s.source_id) = (r.namespace_id, r.id) AND s.withheld_for IS NULL
      AND fact.kind || '' = 'fact'
) AS facts
FROM stash.live r WHERE r.id = ANY (:ids);

-- name: page
SELECT r.id, r.kind AS type, n.slug AS namespace, r.forgotten_at,
       r.forgotten_at + :window::interval AS erased_at, r.occurred_at,
       CASE WHEN :may_restore THEN left(r.content, :characters) END AS content,
       CASE WHEN :may_restore THEN e.speaker END AS speaker
FROM stash.records r
JOIN stash.namespaces n ON n.id = r.namespace_id
LEFT JOIN stash.episodes e ON (e.namespace_id, e.id) = (r.namespace_id, r.id)
WHERE r.namespace_id = ANY (:namespace_ids) AND r.forgotten_with = r.id
ORDER BY r.forgotten_at DESC, r.id DESC
LIMIT :limit OFFSET :offset;

-- name: namespaces_due
SELECT ARRAY(
    SELECT namespace_id FROM stash.records
    WHERE expires_at <= now() AND forgotten_at IS NULL AND kind = 'episode'
    UNION
    SELECT namespace_id FROM stash.records
    WHERE forgotten_with = id AND forgotten_at <= now() - :window::interval
    UNION
    SELECT namespace_id FROM stash.contexts WHERE expires_at <= now()
);

-- name: due
WITH lapsed AS (
    DELETE FROM stash.contexts WHERE namespace_id = :namespace_id AND expires_at <= now()
)
SELECT ARRAY(
    SELECT id FROM stash.records
    WHERE namespace_id = :namespace_id
      AND expires_at <= now() AND forgotten_at IS NULL AND kind = 'episode'
    LIMIT :limit
) AS expired, ARRAY(
    SELECT id FROM stash.records
    WHERE namespace_id = :namespace_id
      AND forgotten_with = id AND forgotten_at <= now() - :window::interval
    LIMIT :limit
) AS overdue;
