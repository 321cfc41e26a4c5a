-- name: set
INSERT INTO stash.contexts (namespace_id, focus, expires_at)
VALUES (:namespace_id, :focus, now() + :ttl)
ON CONFLICT (namespace_id) DO UPDATE
SET focus = excluded.focus, expires_at = excluded.expires_at, updated_at = now();

-- name: get
SELECT n.slug AS namespace, c.namespace_id, c.focus, c.expires_at, c.updated_at
FROM stash.contexts c
JOIN stash.namespaces n ON n.id = c.namespace_id
WHERE n.slug = :slug AND c.expires_at > now();

-- name: clear
DELETE FROM stash.contexts WHERE namespace_id = :namespace_id;
