-- name: add
INSERT INTO stash.keys (name, namespace, scope, digest) VALUES (:name, :namespace, :scope, :digest)
RETURNING id, name, namespace, scope, created_at, revoked_at;

-- name: check
-- One row whatever the digest, so that a request costs one round trip with keys or without.
SELECT EXISTS (SELECT FROM stash.keys) AS required, k.id, k.name, k.namespace, k.scope
FROM (VALUES (1)) AS one
LEFT JOIN stash.keys k ON k.digest = :digest AND k.revoked_at IS NULL;

-- name: still_valid
SELECT EXISTS (SELECT FROM stash.keys) AS required,
       ARRAY(SELECT id FROM stash.keys WHERE id = ANY (:ids) AND revoked_at IS NULL) AS ids;

-- name: all
SELECT id, name, namespace, scope, created_at, revoked_at FROM stash.keys ORDER BY id;

-- name: revoke
UPDATE stash.keys SET revoked_at = coalesce(revoked_at, now()) WHERE id = :id
RETURNING id, name, namespace, scope, created_at, revoked_at;
