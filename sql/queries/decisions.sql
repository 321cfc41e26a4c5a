-- name: about
-- The decisions on this record and on those that cite or replace it, newest first.
-- `is_made` says that the record exists only because of the decision.
SELECT *, id = :id OR (decision = 'correction' AND :id IN (new_id, episode_id)) AS is_own
FROM (
    SELECT r.id, c.method, c.new_id, coalesce(c.old_id, previous.id) AS old_id,
           CASE WHEN previous.id IS NOT NULL THEN r.id ELSE cited.episode_id END AS episode_id,
           cited.first_source_id, noted.was_found, coalesce(c.decided_at, noted.at, r.created_at) AS at,
           CASE
               WHEN previous.id IS NOT NULL THEN 'correction'
               WHEN h.id IS NOT NULL AND :id IN (h.id, h.confirmed_fact_id) THEN
                   CASE r.status WHEN 'confirmed' THEN 'confirmation' WHEN 'rejected' THEN 'rejection' END
               WHEN r.origin <> 'asserted' THEN NULL
               WHEN r.kind IN ('link', 'causal_link') THEN 'link'
               WHEN r.kind = 'update' AND r.status <> 'possible' THEN 'update'
               WHEN c.id IS NULL THEN NULL
               WHEN cited.episode_id IS NOT NULL THEN 'correction'
               WHEN c.decided_at IS NULL THEN CASE WHEN noted.was_opened THEN 'link' END
               WHEN c.method = 'asserted' AND NOT noted.was_opened THEN 'link'
               ELSE 'ruling'
           END AS decision,
           CASE WHEN r.kind = 'update' THEN NOT noted.was_found AND r.status = 'confirmed'
                ELSE c.id IS NULL
                     OR c.method = 'asserted' AND (c.decided_at IS NULL OR NOT noted.was_opened)
           END AS is_made,
           coalesce(c.resolution, l.relation, h.rejection_reason,
                    CASE WHEN r.kind = 'update' THEN r.status END) AS detail,
           CASE WHEN r.kind = 'episode' THEN r.superseded_by ELSE (
               SELECT max(later.new_id) FROM stash.contradictions_of(:namespace_id, c.new_id) later
               JOIN stash.sources s ON (s.namespace_id, s.record_id) = (:namespace_id, later.id)
               JOIN stash.episodes e ON (e.namespace_id, e.id) = (s.namespace_id, s.source_id)
               WHERE later.old_id = c.new_id AND NOT later.forgotten
           ) END AS corrected_by
    FROM stash.live r
    LEFT JOIN stash.contradictions c ON (c.namespace_id, c.id) = (:namespace_id, r.id)
    LEFT JOIN stash.hypotheses h ON (h.namespace_id, h.id) = (:namespace_id, r.id)
    LEFT JOIN stash.links l ON (l.namespace_id, l.id) = (:namespace_id, r.id)
    CROSS JOIN LATERAL (
        SELECT max(id) AS id FROM stash.live
        WHERE namespace_id = :namespace_id AND superseded_by = r.id AND r.kind = 'episode'
          AND kind || '' = 'episode'
    ) previous
    CROSS JOIN LATERAL (
        SELECT min(s.source_id) AS first_source_id, max(e.id) AS episode_id
        FROM stash.sources s
        LEFT JOIN stash.episodes e ON (e.namespace_id, e.id) = (s.namespace_id, s.source_id)
        WHERE s.namespace_id = :namespace_id AND s.record_id = r.id
    ) cited
    CROSS JOIN LATERAL (
        SELECT max(at) FILTER (WHERE change IN (r.status, 'asserted')) AS at,
               bool_or(change = 'asserted') IS TRUE AS was_opened,
               bool_or(change = 'created' AND actor = 'worker') IS TRUE AS was_found
        FROM stash.history WHERE namespace_id = :namespace_id AND record_id = r.id
    ) noted
    WHERE r.namespace_id = :namespace_id AND r.id = ANY (ARRAY(
        SELECT :id::bigint
        UNION ALL
        SELECT record_id FROM stash.sources WHERE namespace_id = :namespace_id AND source_id = :id
        UNION ALL
        SELECT superseded_by FROM stash.records
        WHERE namespace_id = :namespace_id AND id = :id AND kind = 'episode'
    ))
) found
WHERE decision IS NOT NULL
ORDER BY at DESC, id DESC;

-- name: correction
-- The correction of this record to exactly this text, if it has been made.
SELECT coalesce(c.new_id, episode.id) AS id, episode.id AS episode_id
FROM stash.live old
LEFT JOIN stash.contradictions c ON (c.namespace_id, c.old_id) = (old.namespace_id, old.id)
LEFT JOIN stash.sources s ON (s.namespace_id, s.record_id) = (c.namespace_id, c.id)
JOIN stash.live episode
  ON (episode.namespace_id, episode.id) = (old.namespace_id, coalesce(s.source_id, old.superseded_by))
WHERE old.namespace_id = :namespace_id AND old.id = :id AND old.status = 'superseded'
  AND episode.kind || '' = 'episode' AND episode.status = 'current' AND episode.content = :content;

-- name: reopen_hypothesis
-- Returns its status, and the episodes that recorded its confirmation.
WITH unconcluded AS (
    UPDATE stash.hypotheses SET confirmed_fact_id = NULL, rejection_reason = NULL
    WHERE namespace_id = :namespace_id AND id = :id
), uncited AS (
    DELETE FROM stash.sources
    WHERE namespace_id = :namespace_id AND record_id = :id AND source_id = (
        SELECT confirmed_fact_id FROM stash.hypotheses WHERE namespace_id = :namespace_id AND id = :id
    )
)
UPDATE stash.records
SET status = CASE WHEN EXISTS (
    SELECT FROM stash.history
    WHERE namespace_id = :namespace_id AND record_id = :id AND change = 'testing'
) THEN 'testing' ELSE 'proposed' END
WHERE namespace_id = :namespace_id AND id = :id
RETURNING status, ARRAY(
    SELECT s.record_id FROM stash.sources s
    JOIN stash.episodes e ON (e.namespace_id, e.id) = (s.namespace_id, s.record_id)
    WHERE s.namespace_id = :namespace_id AND s.source_id = :id
) AS confirmations;

-- name: unreject
-- Unless another ruling also says that the fact never held.
UPDATE stash.facts f SET ended_at = NULL, rejected = false
WHERE f.namespace_id = :namespace_id AND f.id = ANY (:ids) AND f.rejected AND NOT EXISTS (
    SELECT FROM stash.contradictions_of(:namespace_id, f.id) WHERE resolution = 'neither_correct'
);

-- name: hand_back
UPDATE stash.records SET origin = :origin WHERE namespace_id = :namespace_id AND id = :id;
