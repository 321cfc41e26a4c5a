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

-- name: claim_form
-- Gives a row only to the first who sends the form.
WITH lapsed AS (DELETE FROM stash.console_forms WHERE expires_at <= now() AND digest <> :digest)
INSERT INTO stash.console_forms AS form (digest, expires_at)
VALUES (:digest, now() + :lifetime::interval)
ON CONFLICT (digest) DO UPDATE SET expires_at = excluded.expires_at, outcome = NULL
WHERE form.expires_at <= now()
RETURNING true;

-- name: form_outcome
SELECT outcome FROM stash.console_forms WHERE digest = :digest;

-- name: settle_form
-- A form with no outcome failed, and may be sent again at once.
UPDATE stash.console_forms
SET outcome = :outcome,
    expires_at = CASE WHEN :outcome::text IS NULL THEN '-infinity' ELSE now() + :lifetime::interval END
WHERE digest = :digest;
