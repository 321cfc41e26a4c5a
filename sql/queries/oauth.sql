-- name: register
-- Registering takes no key, so only the latest clients that nobody has approved are kept.
WITH crowded_out AS (
    DELETE FROM stash.oauth_clients WHERE NOT approved AND id IN (
        SELECT id FROM stash.oauth_clients WHERE NOT approved
        ORDER BY registered_at DESC OFFSET :waiting
    )
)
INSERT INTO stash.oauth_clients (id, registration) VALUES (:id, :registration);

-- name: client
SELECT registration FROM stash.oauth_clients WHERE id = :id;

-- name: grant
WITH approved AS (UPDATE stash.oauth_clients SET approved = true WHERE id = :client_id),
lapsed AS (
    DELETE FROM stash.oauth_grants g
    WHERE NOT EXISTS (SELECT FROM stash.oauth_tokens WHERE grant_id = g.id AND expires_at > now())
)
INSERT INTO stash.oauth_grants (client_id, key_id, request) VALUES (:client_id, :key_id, :request)
RETURNING id;

-- name: issue
WITH lapsed AS (DELETE FROM stash.oauth_tokens WHERE grant_id = :grant_id AND expires_at <= now())
INSERT INTO stash.oauth_tokens (digest, grant_id, kind, scopes, expires_at)
VALUES (:digest, :grant_id, :kind, :scopes, now() + :lifetime::interval);

-- name: token
SELECT t.scopes, extract(epoch FROM t.expires_at)::bigint AS expires_at, g.client_id, g.request,
       k.id AS key_id, k.name, k.namespace
FROM stash.oauth_tokens t
JOIN stash.oauth_grants g ON g.id = t.grant_id
JOIN stash.keys k ON k.id = g.key_id
WHERE t.digest = :digest AND t.kind = :kind AND t.expires_at > now() AND k.revoked_at IS NULL;

-- name: lock_grant
SELECT id FROM stash.oauth_grants
WHERE id = (SELECT grant_id FROM stash.oauth_tokens WHERE digest = :digest)
FOR UPDATE;

-- name: spend
UPDATE stash.oauth_tokens SET spent = true WHERE digest = :digest AND NOT spent RETURNING scopes;

-- name: revoke
DELETE FROM stash.oauth_grants
WHERE id = (SELECT grant_id FROM stash.oauth_tokens WHERE digest = :digest);
