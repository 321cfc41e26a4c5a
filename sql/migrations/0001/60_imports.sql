-- The ledger. An entry outlives its rollback, and holds no memory text.
CREATE TABLE stash.imports (
    namespace_id bigint NOT NULL REFERENCES stash.namespaces ON DELETE CASCADE,
    id bigint NOT NULL DEFAULT nextval('stash.ids'),
    created_at timestamptz NOT NULL DEFAULT now(),
    rolled_back_at timestamptz,
    corrected integer NOT NULL DEFAULT 0,
    duplicates integer NOT NULL DEFAULT 0,
    conflicts integer NOT NULL DEFAULT 0,
    trusted boolean NOT NULL,
    -- Where it went. Once a rollback has removed that namespace, namespace_id is an ancestor's.
    slug text COLLATE "C" NOT NULL,
    name text NOT NULL,
    actor text NOT NULL,
    kinds jsonb NOT NULL DEFAULT '{}',
    -- The namespaces that it wrote to, and the paths of those that it created.
    covers bigint[] NOT NULL,
    created text[] NOT NULL,
    PRIMARY KEY (namespace_id, id)
);

CREATE INDEX imports_by_id ON stash.imports (id);

CREATE VIEW stash.ledger AS
SELECT id, slug AS namespace, name,
       CASE WHEN rolled_back_at IS NULL THEN 'imported' ELSE 'rolled_back' END AS status,
       (SELECT coalesce(sum(value::integer), 0) FROM jsonb_each_text(kinds)) AS added,
       corrected, duplicates, kinds, conflicts, trusted, actor, created_at, rolled_back_at
FROM stash.imports;

-- The records that an import brought.
CREATE TABLE stash.imported (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    import_id bigint NOT NULL,
    -- False where the record was here already, and the row only says what a pack calls it.
    brought boolean NOT NULL,
    -- What names the record in every pack.
    key text COLLATE "C",
    -- For a text that may be edited and imported again: its ref, and a digest of what came.
    ref text COLLATE "C",
    version bytea,
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE INDEX imported_by_record ON stash.imported (namespace_id, id);
CREATE INDEX imported_by_import ON stash.imported (import_id, namespace_id);
CREATE INDEX imported_by_key ON stash.imported (key, namespace_id) WHERE key IS NOT NULL;
CREATE INDEX imported_by_ref ON stash.imported (ref, namespace_id) WHERE ref IS NOT NULL;
CREATE INDEX imported_by_version ON stash.imported (version, namespace_id)
    WHERE version IS NOT NULL;

-- What a record that no pack brought is called in packs.
CREATE FUNCTION stash.pack_key(id bigint, created_at timestamptz) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN id::text || '@' || (extract(epoch FROM created_at - timestamptz '1970-01-01Z') * 1e6)::bigint::text;
