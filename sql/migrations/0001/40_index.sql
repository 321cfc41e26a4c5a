-- What recall searches: each recallable record, cut into passages. Rows are narrow, so that a
-- small namespace can be scanned whole; the bulky vectors are in a table of their own.
CREATE TABLE stash.passages (
    namespace_id bigint NOT NULL,
    record_id bigint NOT NULL,
    -- An episode's time, and the conversation that it is a turn of, if any. Neither changes.
    occurred_at timestamptz,
    thread bigint,
    -- The passage is `length` characters of the record's content, after the first `start`.
    start integer NOT NULL,
    length integer NOT NULL,
    traits integer NOT NULL,
    -- The signs of the local embedding. Null until the passage is embedded.
    sketch bit(384),
    -- Its words, and labels such as ' session 12' that filters match. Only labels hold spaces.
    terms tsvector NOT NULL,
    voice text,
    -- The remote model that embedded the passage, and a sketch whose size is the same for all.
    space text COLLATE "C" NOT NULL,
    remote_sketch bit(768),
    PRIMARY KEY (namespace_id, record_id, start),
    FOREIGN KEY (namespace_id, record_id) REFERENCES stash.records ON DELETE CASCADE
);

-- A pending list would make every search read the latest writes one by one.
CREATE INDEX passages_by_term ON stash.passages USING gin (terms) WITH (fastupdate = off);
CREATE INDEX passages_by_sketch ON stash.passages USING hnsw (sketch bit_hamming_ops)
    WITH (m = 12, ef_construction = 48);
CREATE INDEX passages_by_remote_sketch ON stash.passages USING hnsw (remote_sketch bit_hamming_ops)
    WITH (m = 12, ef_construction = 48);
CREATE INDEX passages_in_order ON stash.passages (namespace_id, thread, occurred_at, record_id)
    WHERE start = 0 AND thread IS NOT NULL;
CREATE INDEX passages_by_time ON stash.passages (namespace_id, occurred_at)
    WHERE occurred_at IS NOT NULL;
CREATE INDEX passages_unembedded ON stash.passages (namespace_id) WHERE sketch IS NULL;
-- The condition, always true, keeps the planner from using it for lookups by key.
CREATE INDEX passages_by_space ON stash.passages (space, namespace_id) WHERE start >= 0;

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
-- all passages, and ' voice NAME' those that NAME said.
CREATE TABLE stash.term_counts (
    namespace_id bigint NOT NULL,
    passages integer NOT NULL,
    term text COLLATE "C" NOT NULL
);

CREATE INDEX term_counts_by_term ON stash.term_counts (term, namespace_id) INCLUDE (passages);
CREATE INDEX term_counts_of_voices ON stash.term_counts (namespace_id) WHERE term LIKE ' voice %';

CREATE FUNCTION stash.counted(terms tsvector, voice text) RETURNS SETOF text LANGUAGE sql STABLE AS $$
    SELECT term FROM unnest(tsvector_to_array(terms) || ARRAY['', ' voice ' || voice]) AS term
    WHERE term NOT LIKE ' %' OR term LIKE ' voice %'
$$;

-- A writer folds the rows that nobody else holds into one and leaves the rest, so writers never
-- wait for each other. A term that no passage holds any longer leaves no row.
CREATE FUNCTION stash.count_terms() RETURNS trigger LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
BEGIN
    WITH difference AS (
        SELECT namespace_id, term COLLATE "C", count(*) * TG_ARGV[0]::integer AS passages
        FROM changed, stash.counted(terms, voice) AS term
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

-- An import counts its passages once, at its end.
CREATE TRIGGER count_added AFTER INSERT ON stash.passages REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT WHEN (current_setting('stash.count_later', true) IS DISTINCT FROM 'on')
    EXECUTE FUNCTION stash.count_terms('1');
CREATE TRIGGER count_removed AFTER DELETE ON stash.passages REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION stash.count_terms('-1');

-- What a passage copies from its record. An episode is a turn of a conversation if it has a
-- session or a voice: a speaker, a role, or a name before a colon, as in a transcript.
CREATE FUNCTION stash.facets(
    namespace bigint, record bigint,
    OUT occurred_at timestamptz, OUT thread bigint, OUT voice text, OUT labels text[]
) LANGUAGE plpgsql STABLE SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    r stash.records;
    e stash.episodes;
BEGIN
    SELECT * INTO r FROM stash.records WHERE (namespace_id, id) = (namespace, record);
    labels := ARRAY[' namespace ' || namespace, ' kind ' || r.kind];
    IF r.kind = 'episode' THEN
        SELECT * INTO e FROM stash.episodes WHERE (namespace_id, id) = (namespace, record);
        occurred_at := r.occurred_at;
        voice := left(lower(coalesce(e.speaker, e.role, substring(
            substr(r.content, 1, 40) FROM '^([[:alpha:]][[:alpha:].''-]*(?: [[:upper:]]\w*)?): '
        ))), 40);
        IF voice IS NOT NULL OR e.session IS NOT NULL THEN
            thread := hashtextextended(coalesce(e.session, ''), namespace);
        END IF;
        labels := array_remove(
            labels
                || ARRAY[' speaker ' || e.speaker, ' session ' || e.session, ' source ' || e.source]
                || ARRAY(SELECT ' tag ' || tag FROM unnest(e.tags) AS tag),
            NULL);
    END IF;
END $$;

-- Passages that lack the local embedding, or that of the remote model `wanted`.
CREATE FUNCTION stash.unembedded(wanted text)
RETURNS TABLE (namespace_id bigint, record_id bigint, start integer, length integer,
               lacks_local boolean)
LANGUAGE sql STABLE AS $$
    SELECT namespace_id, record_id, start, length, true FROM stash.passages WHERE sketch IS NULL
    UNION ALL
    SELECT namespace_id, record_id, start, length, false FROM stash.passages
    WHERE wanted <> '' AND (space < wanted OR space > wanted) AND start >= 0
      AND sketch IS NOT NULL
$$;
