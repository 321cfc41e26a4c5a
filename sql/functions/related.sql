-- For each of the first passages of some episodes, the nearest passages of episodes that were
-- stored before them. search.sql has the conventions.
CREATE FUNCTION stash.related(home bigint, ids bigint[], passages integer, most integer)
RETURNS TABLE (
    id bigint, start integer, tokens bytea,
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
    SELECT asked.id, own.start, own.tokens, near.record_id, near.start, near.tokens, near.cosine,
           substr(r.content, near.start + 1, near.length), r.occurred_at, e.role, e.speaker,
           ARRAY(SELECT quote FROM stash.outdated_in(home, near.record_id) WHERE certain)
    FROM unnest(ids) AS asked (id), LATERAL (
        SELECT v.start, v.tokens, v.embedding FROM stash.vectors v
        WHERE (v.namespace_id, v.record_id) = (home, asked.id) AND v.embedding IS NOT NULL
        ORDER BY v.start LIMIT related.passages
    ) AS own, LATERAL (
        SELECT p.record_id, p.start, p.length, v.tokens, -(v.embedding <#> own.embedding) AS cosine
        FROM stash.passages p, LATERAL (
            SELECT tokens, embedding FROM stash.vectors
            WHERE (namespace_id, record_id, start) = (home, p.record_id, p.start) OFFSET 0
        ) AS v
        -- Those stored later will look for this one themselves, but they crowd the pool.
        WHERE p.ctid = ANY (stash.nearest(
                  ARRAY[home], size, quote_literal(' kind episode')::tsquery, NULL,
                  binary_quantize(own.embedding), NULL, 4 * most))
          AND (p.record_id < asked.id AND v.embedding IS NOT NULL) IS TRUE
        ORDER BY cosine DESC, p.record_id DESC LIMIT most
    ) AS near, LATERAL (
        SELECT * FROM stash.live
        WHERE (namespace_id, id) = (home, near.record_id) AND (status = 'current') IS TRUE OFFSET 0
    ) AS r, LATERAL (
        SELECT * FROM stash.episodes WHERE (namespace_id, id) = (home, near.record_id) OFFSET 0
    ) AS e;
END $$;
