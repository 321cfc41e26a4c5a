-- A browser holds one of these tokens instead of the key, which a cookie would show to every
-- other program on the same host name.
CREATE TABLE stash.console_sessions (
    digest bytea PRIMARY KEY,
    key_id bigint NOT NULL REFERENCES stash.keys ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);

CREATE INDEX console_sessions_by_expiry ON stash.console_sessions (expires_at);
