-- name: page
SELECT h.at, n.slug AS namespace, h.actor, h.operation, h.change, h.record_id, h.related_id
FROM stash.namespaces n
CROSS JOIN LATERAL (
    SELECT * FROM stash.history
    WHERE namespace_id = n.id
      AND (:actor::text IS NULL OR actor = :actor)
      AND (:id::bigint IS NULL OR record_id = :id)
    ORDER BY position DESC
    LIMIT :limit::bigint + :offset::bigint
) h
WHERE n.id = ANY (:namespace_ids)
ORDER BY h.position DESC
LIMIT :limit OFFSET :offset;
