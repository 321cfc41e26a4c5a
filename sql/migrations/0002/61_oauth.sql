-- Anyone may register a client. That gives no access until a person consents with a key.
CREATE TABLE stash.oauth_clients (
    id text PRIMARY KEY,
    registration jsonb NOT NULL,
    registered_at timestamptz NOT NULL DEFAULT now(),
    approved boolean NOT NULL DEFAULT false
);

-- One consent. Deleting it ends every token that came of it.
CREATE TABLE stash.oauth_grants (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    client_id text NOT NULL REFERENCES stash.oauth_clients ON DELETE CASCADE,
    key_id bigint NOT NULL REFERENCES stash.keys ON DELETE CASCADE,
    -- The authorization request, which the code is checked against.
    request jsonb NOT NULL
);

CREATE TABLE stash.oauth_tokens (
    digest bytea PRIMARY KEY,
    grant_id uuid NOT NULL REFERENCES stash.oauth_grants ON DELETE CASCADE,
    kind text NOT NULL CHECK (kind IN ('code', 'access', 'refresh')),
    scopes text[] NOT NULL,
    expires_at timestamptz NOT NULL,
    -- A spent code or refresh token is kept until it expires, so that a replay is noticed.
    spent boolean NOT NULL DEFAULT false
);
CREATE INDEX ON stash.oauth_tokens (grant_id);
