-- For each of the first passages of some episodes, the nearest passages of episodes that occurred
-- before, and of those that occurred later but were stored first. search.sql has the conventions.
CREATE FUNCTION stash.related(home bigint, ids bigint[], passages integer, most integer)
RETURNS TABLE (
    id bigint, start integer, tokens bytea, is_older boolean,
    other_id bigint, other_start integer, other_tokens bytea, cosine double precision,
    other_text text, other_at timestamptz, other_role text, other_speaker text,
    other_superseded text[]
) LANGUAGE plpgsql STABLE SET enable_bitmapscan = off AS $$
#variable_conflict use_column
DECLARE
    size bigint := (
        SELECT sum(t.passages) FROM stash.term_counts t WHERE t.term = '' AND t.namespace_id = home
    );
BEGIN
    RETURN QUERY
    SELECT asked.id, own.start, own.tokens, near.is_older, near.record_id, near.start, near.tokens,
           near.cosine, substr(r.content, near.start + 1, near.length), r.occurred_at, e.role,
           e.speaker, ARRAY(SELECT quote FROM stash.outdated_in(home, near.record_id) WHERE certain)
    FROM unnest(ids) AS asked (id), LATERAL (
        SELECT occurred_at FROM stash.records WHERE (namespace_id, id) = (home, asked.id) OFFSET 0
    ) AS said, LATERAL (
        SELECT v.start, v.tokens, v.embedding FROM stash.vectors v
        WHERE (v.namespace_id, v.record_id) = (home, asked.id) AND v.embedding IS NOT NULL
        ORDER BY v.start LIMIT related.passages
    ) AS own, LATERAL (
        SELECT p.record_id, p.start, p.length, v.tokens, v.cosine, age.is_older,
               row_number() OVER (
                   PARTITION BY age.is_older ORDER BY v.cosine DESC, p.occurred_at DESC, p.record_id DESC
               ) AS place
        FROM stash.passages p,
        LATERAL (SELECT (p.occurred_at, p.record_id) < (said.occurred_at, asked.id)) AS age (is_older),
        LATERAL (
            SELECT tokens, -(embedding <#> own.embedding) AS cosine FROM stash.vectors
            WHERE (namespace_id, record_id, start) = (home, p.record_id, p.start) OFFSET 0
        ) AS v
        -- Those that are newer in both ways will look for this one, but they crowd the pool.
        WHERE p.ctid = ANY (stash.nearest(
                  ARRAY[home], size, quote_literal(' kind episode')::tsquery, NULL,
                  binary_quantize(own.embedding), NULL, 4 * most))
          AND (age.is_older OR p.record_id < asked.id) IS TRUE AND v.cosine IS NOT NULL
    ) AS near, LATERAL (
        SELECT * FROM stash.live
        WHERE (namespace_id, id) = (home, near.record_id) AND (status = 'current') IS TRUE OFFSET 0
    ) AS r, LATERAL (
        SELECT * FROM stash.episodes WHERE (namespace_id, id) = (home, near.record_id) OFFSET 0
    ) AS e
    WHERE near.place <= most;
END $$;
