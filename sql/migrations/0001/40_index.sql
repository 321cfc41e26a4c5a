-- What recall searches: each recallable record, cut into passages. Rows are narrow, so that a
-- small namespace can be scanned whole; the bulky vectors are in a table of their own.
CREATE TABLE stash.passages (
    namespace_id bigint NOT NULL,
    record_id bigint NOT NULL,
    -- Copied from an episode, where they never change. Null for other kinds.
    occurred_at timestamptz,
    thread bigint,
    -- The passage is `length` characters of the record's content, after the first `start`.
    start integer NOT NULL,
    length integer NOT NULL,
    asks boolean NOT NULL,
    -- The signs of the local embedding. Null until the passage is embedded.
    sketch bit(384),
    terms tsvector NOT NULL,
    labels text[] COLLATE "C" NOT NULL,
    -- The remote model that embedded the passage, and a sketch whose size is the same for all.
    space text COLLATE "C" NOT NULL,
    remote_sketch bit(768),
    PRIMARY KEY (namespace_id, record_id, start),
    FOREIGN KEY (namespace_id, record_id) REFERENCES stash.records ON DELETE CASCADE
);

-- A pending list would make every search read the latest writes one by one.
CREATE INDEX passages_by_term ON stash.passages USING gin (terms, labels) WITH (fastupdate = off);
CREATE INDEX passages_by_sketch ON stash.passages USING hnsw (sketch bit_hamming_ops)
    WITH (m = 12, ef_construction = 48);
CREATE INDEX passages_by_remote_sketch ON stash.passages USING hnsw (remote_sketch bit_hamming_ops)
    WITH (m = 12, ef_construction = 48);
CREATE INDEX passages_in_order ON stash.passages (namespace_id, thread, occurred_at, record_id)
    WHERE start = 0 AND thread IS NOT NULL;
CREATE INDEX passages_unembedded ON stash.passages (namespace_id) WHERE sketch IS NULL;
CREATE INDEX passages_by_space ON stash.passages (space, namespace_id);

CREATE TABLE stash.vectors (
    namespace_id bigint NOT NULL,
    record_id bigint NOT NULL,
    start integer NOT NULL,
    embedding halfvec(384),
    -- The signs of each token's vector, 48 bytes a token.
    tokens bytea,
    remote_embedding halfvec,
    PRIMARY KEY (namespace_id, record_id, start),
    FOREIGN KEY (namespace_id, record_id, start) REFERENCES stash.passages ON DELETE CASCADE
) WITH (toast_tuple_target = 8160);

-- How many of a namespace's passages hold a term: the sum of the term's rows. The term '' counts
-- all passages.
CREATE TABLE stash.term_counts (
    namespace_id bigint NOT NULL,
    passages integer NOT NULL,
    term text COLLATE "C" NOT NULL
);

CREATE INDEX term_counts_by_term ON stash.term_counts (term, namespace_id);

-- A writer folds the rows that nobody else holds into one and leaves the rest, so writers never
-- wait for each other. A term that no passage holds any longer leaves no row.
CREATE FUNCTION stash.count_terms() RETURNS trigger LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
BEGIN
    WITH difference AS (
        SELECT namespace_id, term COLLATE "C", count(*) * TG_ARGV[0]::integer AS passages
        FROM changed, unnest(tsvector_to_array(terms) || ''::text) AS term
        GROUP BY 1, 2
    ), folded AS (
        DELETE FROM stash.term_counts
        WHERE ctid = ANY (ARRAY(
            SELECT free.ctid
            FROM difference d, LATERAL (
                SELECT ctid FROM stash.term_counts c
                WHERE c.term = d.term AND c.namespace_id = d.namespace_id
                FOR UPDATE SKIP LOCKED
            ) AS free
        ))
        RETURNING namespace_id, term, passages
    )
    INSERT INTO stash.term_counts (namespace_id, term, passages)
    SELECT namespace_id, term, sum(passages)
    FROM (TABLE difference UNION ALL TABLE folded) AS counts
    GROUP BY term, namespace_id
    HAVING sum(passages) <> 0;
    RETURN NULL;
END $$;

CREATE TRIGGER count_added AFTER INSERT ON stash.passages REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION stash.count_terms('1');
CREATE TRIGGER count_removed AFTER DELETE ON stash.passages REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION stash.count_terms('-1');

-- What a search can be narrowed by, in the form that `passages.labels` holds.
CREATE FUNCTION stash.labels(kind text, speaker text, session text, source text, tags text[])
RETURNS text[] LANGUAGE sql IMMUTABLE AS $$
    SELECT array_remove(
        ARRAY['k' || kind, 'p' || speaker, 's' || session, 'o' || source]
            || ARRAY(SELECT 't' || tag FROM unnest(tags) AS tag),
        NULL)
$$;

-- What a passage copies from its record. Episodes of one session, or of none, form a thread.
CREATE FUNCTION stash.facets(
    namespace bigint, record bigint, OUT occurred_at timestamptz, OUT thread bigint, OUT labels text[]
) LANGUAGE plpgsql STABLE SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    SELECT CASE WHEN r.kind = 'episode' THEN r.occurred_at END,
           CASE WHEN r.kind = 'episode' THEN hashtextextended(coalesce(e.session, ''), 0) END,
           stash.labels(r.kind, e.speaker, e.session, e.source, e.tags) || ('n' || namespace)
    INTO occurred_at, thread, labels
    FROM stash.records r
    LEFT JOIN stash.episodes e ON (e.namespace_id, e.id) = (namespace, record)
    WHERE (r.namespace_id, r.id) = (namespace, record);
END $$;

-- Passages that lack the local embedding, or that of the remote model `wanted`.
CREATE FUNCTION stash.unembedded(wanted text)
RETURNS TABLE (namespace_id bigint, record_id bigint, start integer, length integer,
               lacks_local boolean)
LANGUAGE sql STABLE AS $$
    SELECT namespace_id, record_id, start, length, true FROM stash.passages WHERE sketch IS NULL
    UNION ALL
    SELECT namespace_id, record_id, start, length, false FROM stash.passages
    WHERE wanted <> '' AND (space < wanted OR space > wanted) AND sketch IS NOT NULL
$$;

CREATE FUNCTION stash.similar(namespace bigint, ids bigint[], wanted text, most integer)
RETURNS TABLE (asked bigint, id bigint, cosine double precision)
LANGUAGE sql STABLE SET search_path FROM CURRENT AS $$
    SELECT q.record_id, near.record_id, near.cosine
    FROM stash.vectors q, LATERAL (
        SELECT v.record_id, -(v.embedding <#> q.embedding) AS cosine
        FROM stash.passages p JOIN stash.vectors v USING (namespace_id, record_id, start)
        WHERE p.namespace_id = namespace AND p.labels @> ARRAY['k' || wanted] AND p.start = 0
          AND v.embedding IS NOT NULL AND p.record_id <> q.record_id
        ORDER BY 2 DESC LIMIT most
    ) AS near
    WHERE q.namespace_id = namespace AND q.record_id = ANY (ids) AND q.start = 0
      AND q.embedding IS NOT NULL
$$;
