-- A revoked key keeps its row: once any key has existed, every caller needs one.
CREATE TABLE stash.keys (
    id bigint PRIMARY KEY DEFAULT nextval('stash.ids'),
    name text NOT NULL,
    namespace text COLLATE "C" NOT NULL,
    scope text NOT NULL CHECK (scope IN ('read', 'write', 'admin')),
    digest bytea NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);
