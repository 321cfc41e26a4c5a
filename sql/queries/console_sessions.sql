-- name: open
WITH lapsed AS (DELETE FROM stash.console_sessions WHERE expires_at <= now())
INSERT INTO stash.console_sessions (digest, key_id, expires_at)
VALUES (:digest, :key_id, now() + :lifetime::interval);

-- name: key
SELECT k.id, k.name, k.namespace, k.scope
FROM stash.console_sessions s
JOIN stash.keys k ON k.id = s.key_id
WHERE s.digest = :digest AND s.expires_at > now() AND k.revoked_at IS NULL;

-- name: close
DELETE FROM stash.console_sessions WHERE digest = :digest;
