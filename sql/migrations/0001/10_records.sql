-- One sequence numbers everything, so an id alone says what it names.
CREATE SEQUENCE stash.ids;

CREATE TABLE stash.namespaces (
    id bigint PRIMARY KEY DEFAULT nextval('stash.ids'),
    slug text COLLATE "C" NOT NULL UNIQUE,
    name text NOT NULL DEFAULT '',
    description text NOT NULL DEFAULT '',
    created_at timestamptz NOT NULL DEFAULT now()
);

INSERT INTO stash.namespaces (slug) VALUES ('/');

-- The namespaces at or below the paths. '0' is the character after '/'.
CREATE FUNCTION stash.covered(paths text[]) RETURNS SETOF bigint
LANGUAGE plpgsql STABLE PARALLEL SAFE SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off AS $$
BEGIN
    RETURN QUERY
    SELECT n.id FROM stash.namespaces n WHERE n.slug = ANY (paths)
    UNION
    SELECT n.id
    FROM unnest(paths) AS path
    JOIN stash.namespaces n ON n.slug > rtrim(path, '/') || '/' AND n.slug < rtrim(path, '/') || '0';
END $$;

-- What all kinds of record share. A kind's own columns are in a table with the same key.
CREATE TABLE stash.records (
    namespace_id bigint NOT NULL REFERENCES stash.namespaces,
    id bigint NOT NULL DEFAULT nextval('stash.ids'),
    created_at timestamptz NOT NULL DEFAULT now(),
    -- Event time: when an episode happened, and since when a fact holds.
    occurred_at timestamptz NOT NULL,
    valid_until timestamptz,
    superseded_by bigint,
    expires_at timestamptz,
    forgotten_at timestamptz,
    -- The record whose forgetting took this one along; its own id if it was named.
    forgotten_with bigint,
    confidence double precision CHECK (confidence BETWEEN 0 AND 1),
    kind text NOT NULL,
    status text NOT NULL,
    -- 'asserted', or the reasoner and prompt version that derived it.
    origin text NOT NULL,
    content text NOT NULL,
    PRIMARY KEY (namespace_id, id)
);

CREATE INDEX records_by_id ON stash.records (id);
-- The condition is always true. It keeps the planner, while a table is new and has no statistics,
-- from caching this index for lookups by key, which would make a first bulk load quadratic.
CREATE INDEX records_by_time ON stash.records (namespace_id, kind, occurred_at, id)
    WHERE kind IS NOT NULL;
-- For counting. Only that query repeats the last condition, so no other is planned on it.
CREATE INDEX records_by_status ON stash.records (namespace_id, kind, status, expires_at)
    WHERE forgotten_at IS NULL AND origin <> '';
CREATE INDEX records_forgotten ON stash.records (namespace_id, forgotten_with)
    WHERE forgotten_at IS NOT NULL;
CREATE INDEX records_to_erase ON stash.records (forgotten_at) WHERE forgotten_with = id;
CREATE INDEX records_expiring ON stash.records (expires_at)
    WHERE expires_at IS NOT NULL AND forgotten_at IS NULL AND kind = 'episode';

-- Every read goes through this view, so nothing forgotten or past its expiry is shown.
CREATE VIEW stash.live AS
SELECT r.id, r.namespace_id,
       (SELECT n.slug FROM stash.namespaces n WHERE n.id = r.namespace_id) AS namespace,
       r.kind, r.content, r.status, r.confidence, r.origin,
       r.occurred_at, r.valid_until, r.superseded_by, r.expires_at, r.created_at
FROM stash.records r
WHERE r.forgotten_at IS NULL AND (r.expires_at IS NULL OR r.expires_at > now());

-- What a record rests on. A fact or a claim needs one of its sources; other kinds need all.
CREATE TABLE stash.sources (
    namespace_id bigint NOT NULL,
    record_id bigint NOT NULL,
    source_id bigint NOT NULL,
    -- The forgotten fact that took the quoted sentence out of the source. Until it is restored
    -- the row supports nothing, and its quote is kept apart, where no read finds it.
    withheld_for bigint,
    quote text,
    withheld_quote text,
    PRIMARY KEY (namespace_id, record_id, source_id),
    FOREIGN KEY (namespace_id, record_id) REFERENCES stash.records ON DELETE CASCADE,
    FOREIGN KEY (namespace_id, source_id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE INDEX sources_by_source ON stash.sources (namespace_id, source_id)
    WHERE source_id IS NOT NULL;

-- The sources that support their record now.
CREATE VIEW stash.live_sources AS
SELECT s.namespace_id, s.record_id, s.source_id, s.quote
FROM stash.sources s
JOIN stash.live r ON (r.namespace_id, r.id) = (s.namespace_id, s.source_id)
WHERE s.withheld_for IS NULL;

-- Who changed what. It never holds content, so it outlives a purge as the audit log.
CREATE TABLE stash.history (
    namespace_id bigint NOT NULL,
    position bigint GENERATED ALWAYS AS IDENTITY,
    record_id bigint NOT NULL,
    related_id bigint,
    at timestamptz NOT NULL DEFAULT now(),
    confidence double precision,
    change text NOT NULL,
    actor text NOT NULL,
    operation text NOT NULL,
    PRIMARY KEY (namespace_id, position)
);

CREATE INDEX history_by_record ON stash.history (namespace_id, record_id);

CREATE TABLE stash.episodes (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    speaker text,
    role text,
    session text,
    source text,
    tags text[] NOT NULL DEFAULT '{}',
    ref text,
    -- Of the content as first stored, which forgetting a fact may later shorten.
    ref_digest bytea,
    claims jsonb,
    PRIMARY KEY (namespace_id, id),
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE UNIQUE INDEX episodes_by_ref ON stash.episodes (namespace_id, ref) WHERE ref IS NOT NULL;
CREATE INDEX episodes_by_session ON stash.episodes (namespace_id, session, id)
    WHERE session IS NOT NULL;

-- The original text of an episode that lost sentences to a forgotten fact, until that is erased.
CREATE TABLE stash.redactions (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    content text NOT NULL,
    claims jsonb,
    PRIMARY KEY (namespace_id, id),
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);
