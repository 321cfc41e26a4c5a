-- name: add
WITH first AS (
    SELECT coalesce(
        (SELECT first_id FROM stash.versions WHERE namespace_id = :namespace_id AND id = :old_id),
        :old_id
    ) AS id
)
INSERT INTO stash.versions (namespace_id, id, first_id)
SELECT :namespace_id, version.id, first.id
FROM first, unnest(ARRAY[:old_id, :new_id::bigint]) AS version (id)
ON CONFLICT DO NOTHING;

-- name: line_up
-- Each version that is left gives way to the next. Returns those for which that is news.
WITH family AS (
    SELECT r.id, lead(r.id) OVER later AS next_id, lead(r.created_at) OVER later AS next_at
    FROM stash.versions v
    CROSS JOIN LATERAL (
        SELECT * FROM stash.records WHERE namespace_id = :namespace_id AND id = v.id OFFSET 0
    ) r
    WHERE v.namespace_id = :namespace_id AND r.forgotten_at IS NULL AND v.first_id = ANY (ARRAY(
        SELECT first_id FROM stash.versions WHERE namespace_id = :namespace_id AND id = ANY (:ids)
    ))
    WINDOW later AS (PARTITION BY v.first_id ORDER BY r.id)
)
UPDATE stash.records r
SET status = CASE WHEN next_id IS NULL THEN 'current' ELSE 'superseded' END,
    superseded_by = next_id, valid_until = next_at
FROM family
WHERE r.namespace_id = :namespace_id AND r.id = ANY (ARRAY(SELECT id FROM family))
  AND r.id = family.id AND r.superseded_by IS DISTINCT FROM next_id
RETURNING r.id, r.status, r.superseded_by;

-- name: release_refs
-- Takes each ref from a version that is not the current one, and says which one is.
WITH held AS (
    SELECT e.id, e.ref, (
        SELECT max(r.id) FROM stash.versions other
        JOIN stash.records r USING (namespace_id, id)
        WHERE other.namespace_id = v.namespace_id AND other.first_id = v.first_id
          AND r.forgotten_at IS NULL
    ) AS current_id
    FROM stash.versions v
    JOIN stash.episodes e USING (namespace_id, id)
    WHERE v.namespace_id = :namespace_id AND e.ref IS NOT NULL AND v.first_id = ANY (ARRAY(
        SELECT first_id FROM stash.versions WHERE namespace_id = :namespace_id AND id = ANY (:ids)
    ))
)
UPDATE stash.episodes e SET ref = NULL
FROM held
WHERE e.namespace_id = :namespace_id AND e.id = held.id AND held.id <> held.current_id
RETURNING held.ref, held.current_id;

-- name: give_refs
UPDATE stash.episodes e
SET ref = given.ref, ref_digest = coalesce(e.ref_digest, (
    SELECT sha256(convert_to(content, 'UTF8')) FROM stash.records
    WHERE namespace_id = e.namespace_id AND id = e.id
))
FROM unnest(:ids::bigint[], :refs::text[]) AS given (id, ref)
WHERE e.namespace_id = :namespace_id AND e.id = ANY (:ids) AND e.id = given.id;

-- name: episode
SELECT speaker, role, session, source, tags, metadata, utc_offset FROM stash.episodes
WHERE namespace_id = :namespace_id AND id = :id;
