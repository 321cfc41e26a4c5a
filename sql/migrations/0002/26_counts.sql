-- How many records of each kind and status a namespace has: the sum of their rows here. Those that
-- are forgotten are not counted, and those that will expire are counted when they are asked for.
CREATE TABLE stash.record_counts (
    namespace_id bigint NOT NULL,
    records integer NOT NULL,
    kind text NOT NULL,
    status text NOT NULL
);

CREATE INDEX record_counts_by_kind ON stash.record_counts (namespace_id, kind, status);

DROP INDEX stash.records_by_status;
CREATE INDEX records_with_expiry ON stash.records (namespace_id, expires_at)
    WHERE expires_at IS NOT NULL AND forgotten_at IS NULL;

INSERT INTO stash.record_counts
SELECT namespace_id, count(*), kind, status FROM stash.records
WHERE forgotten_at IS NULL AND expires_at IS NULL
GROUP BY namespace_id, kind, status;

-- As with terms, a writer folds the rows that nobody else holds into one, and never waits.
CREATE FUNCTION stash.count_records() RETURNS trigger LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    changes stash.record_counts[] := '{}';
BEGIN
    IF TG_OP <> 'DELETE' THEN
        changes := ARRAY(
            SELECT (namespace_id, count(*), kind, status)::stash.record_counts FROM added
            WHERE forgotten_at IS NULL AND expires_at IS NULL GROUP BY namespace_id, kind, status);
    END IF;
    IF TG_OP <> 'INSERT' THEN
        changes := changes || ARRAY(
            SELECT (namespace_id, -count(*), kind, status)::stash.record_counts FROM removed
            WHERE forgotten_at IS NULL AND expires_at IS NULL GROUP BY namespace_id, kind, status);
    END IF;
    WITH difference AS (
        SELECT namespace_id, sum(records) AS records, kind, status FROM unnest(changes)
        GROUP BY namespace_id, kind, status HAVING sum(records) <> 0
    ), folded AS (
        DELETE FROM stash.record_counts
        WHERE ctid = ANY (ARRAY(
            SELECT free.ctid FROM difference d, LATERAL (
                SELECT ctid FROM stash.record_counts c
                WHERE (c.namespace_id, c.kind, c.status) = (d.namespace_id, d.kind, d.status)
                FOR UPDATE SKIP LOCKED
            ) AS free
        ))
        RETURNING *
    )
    INSERT INTO stash.record_counts
    SELECT namespace_id, sum(records), kind, status
    FROM (TABLE difference UNION ALL TABLE folded) AS counts
    GROUP BY namespace_id, kind, status HAVING sum(records) <> 0;
    RETURN NULL;
END $$;

CREATE TRIGGER count_added AFTER INSERT ON stash.records REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION stash.count_records();
CREATE TRIGGER count_removed AFTER DELETE ON stash.records REFERENCING OLD TABLE AS removed
    FOR EACH STATEMENT EXECUTE FUNCTION stash.count_records();
CREATE TRIGGER count_changed AFTER UPDATE ON stash.records
    REFERENCING OLD TABLE AS removed NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION stash.count_records();
