-- name: hide
UPDATE stash.records r SET forgotten_at = now(), forgotten_with = hidden.root
FROM unnest(:ids::bigint[], :roots::bigint[]) AS hidden (id, root)
WHERE r.namespace_id = :namespace_id AND r.id = hidden.id AND r.id = ANY (:ids)
  AND r.forgotten_at IS NULL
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
  AND support.lost > 0 AND (r.kind NOT IN ('fact', 'claim') OR support.lost = support.cited)
UNION ALL
SELECT r.id, (
    SELECT max(withheld_for) FROM stash.sources
    WHERE namespace_id = r.namespace_id AND source_id = r.id
)
FROM stash.records r
WHERE r.namespace_id = :namespace_id AND r.id = ANY (:ids) AND r.forgotten_at IS NULL
  AND r.kind = 'episode' AND r.content = '';

-- name: delete
DELETE FROM stash.records WHERE namespace_id = :namespace_id AND id = ANY (:ids) RETURNING id;

-- name: orphans
-- Of records that have just lost a source for good, those that cannot stay without it.
SELECT ARRAY(
    SELECT r.id FROM stash.records r
    WHERE r.namespace_id = :namespace_id AND r.id = ANY (:ids)
      AND (r.kind NOT IN ('fact', 'claim') OR NOT EXISTS (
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
);

-- name: recallable
SELECT id, content FROM stash.live
WHERE namespace_id = :namespace_id AND id = ANY (:ids) AND kind = ANY (:kinds)
ORDER BY id;

-- name: page
SELECT r.id, r.kind AS type, n.slug AS namespace, r.forgotten_at,
       r.forgotten_at + :window::interval AS erased_at
FROM stash.records r
JOIN stash.namespaces n ON n.id = r.namespace_id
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
