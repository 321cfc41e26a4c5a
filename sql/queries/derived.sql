-- name: episodes
SELECT id, speaker, role, claims, utc_offset
FROM stash.episodes WHERE namespace_id = :namespace_id AND id = ANY (:ids);

-- name: turns_before
-- For each episode, the latest turns before it in its session, newest first.
SELECT e.id AS episode_id, turn.id, turn.speaker, turn.role, r.content
FROM stash.episodes e
CROSS JOIN LATERAL (
    SELECT id, speaker, role FROM stash.episodes
    WHERE namespace_id = :namespace_id AND session = e.session AND id < e.id
    ORDER BY id DESC LIMIT :limit
) turn
CROSS JOIN LATERAL (
    SELECT content, status FROM stash.live WHERE namespace_id = :namespace_id AND id = turn.id
    OFFSET 0
) r
WHERE e.namespace_id = :namespace_id AND e.id = ANY (:ids)
  AND r.status = 'current' AND octet_length(r.content) <= :longest
ORDER BY e.id, turn.id DESC;

-- name: look_again
INSERT INTO stash.arrivals (namespace_id, record_id, kind, event)
SELECT :namespace_id, id, 'fact', :event FROM unnest(:ids::bigint[]) AS fact (id) ORDER BY id;

-- name: claim_origin
UPDATE stash.records SET origin = :origin
WHERE namespace_id = :namespace_id AND id = ANY (:ids) AND origin NOT IN ('asserted', :origin);

-- name: of_other_reasoners
SELECT ARRAY(
    SELECT DISTINCT r.id
    FROM stash.sources s
    JOIN stash.live r ON (r.namespace_id, r.id) = (s.namespace_id, s.record_id)
    WHERE s.namespace_id = :namespace_id AND s.source_id = ANY (:source_ids)
      AND r.kind = :kind AND r.origin NOT IN ('asserted', :origin)
);

-- name: themes
SELECT t.theme, r.id, r.content, r.status, r.origin,
       r.forgotten_at IS NULL AS is_live, coalesce(r.forgotten_with = r.id, false) AS is_dismissed,
       ARRAY(
           SELECT source_id FROM stash.sources WHERE namespace_id = r.namespace_id AND record_id = r.id
       ) AS source_ids
FROM stash.themes t
JOIN stash.records r USING (namespace_id, id)
WHERE t.namespace_id = :namespace_id AND t.theme = ANY (:themes)
ORDER BY r.id;

-- name: add_themes
INSERT INTO stash.themes (namespace_id, id, theme)
SELECT :namespace_id, * FROM unnest(:ids::bigint[], :themes::bigint[]);

-- name: revise
WITH uncited AS (DELETE FROM stash.sources WHERE namespace_id = :namespace_id AND record_id = :id)
UPDATE stash.records
SET content = :content, status = :status, confidence = :confidence, origin = :origin,
    occurred_at = coalesce(:occurred_at, occurred_at), expires_at = NULL
WHERE namespace_id = :namespace_id AND id = :id;
