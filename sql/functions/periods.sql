-- Searching by time. search.sql has the conventions.

-- Whether at least half of some period that a passage tells of lies in the periods asked about.
-- So "next week" is no answer for tomorrow, and a day in another time zone still counts.
CREATE FUNCTION stash.tells_of(told tstzmultirange, periods tstzmultirange) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN EXISTS (
    SELECT FROM unnest(told) AS whole, unnest(periods) AS period
    WHERE 2 * (upper(whole * period) - lower(whole * period)) >= upper(whole) - lower(whole));

-- The passages that tell of a day in the periods.
CREATE FUNCTION stash.telling(scope bigint[], labels tsquery, periods tstzmultirange, most integer)
RETURNS tid[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT ctid FROM stash.passages
        WHERE told && periods AND (namespace_id IN (SELECT unnest(scope))) IS TRUE
          AND (terms @@ labels) IS NOT FALSE
        ORDER BY lower(told * periods) LIMIT most);
END $$;

-- The episodes that occurred in `occurred` or tell of `periods`, the nearest to `present` first.
-- What the named voice said leads, and a tool's output or a bare question comes last.
CREATE FUNCTION stash.listed(
    scope bigint[], labels tsquery, span tstzrange, as_of timestamptz, history boolean,
    periods tstzmultirange, occurred tstzmultirange, present timestamptz, future boolean,
    named text, most integer
) RETURNS TABLE (
    namespace_id bigint, record_id bigint, start integer, length integer, traits integer,
    thread bigint, voice text, occurred_at double precision
) LANGUAGE plpgsql STABLE SET enable_bitmapscan = off AS $$
#variable_conflict use_column
DECLARE
    only_asks constant integer := 64;
    breadth constant integer := 5 * most;
    telling tid[] := stash.telling(scope, labels, periods, breadth);
    searched tstzmultirange := occurred * multirange(coalesce(span, '(,)'))
        * multirange(tstzrange(CASE WHEN future THEN present END, NULL));
BEGIN
    RETURN QUERY
    WITH found AS (
        SELECT p.ctid AS address, p.record_id, lower(p.told * periods) AS at FROM stash.passages p
        WHERE p.ctid = ANY (telling) AND stash.tells_of(p.told, periods)
        UNION ALL
        SELECT p.* FROM unnest(scope) AS covered (id), unnest(searched) AS period, LATERAL (
            SELECT ctid, record_id, occurred_at FROM stash.passages
            WHERE namespace_id = covered.id AND occurred_at BETWEEN lower(period) AND upper(period)
              AND (occurred_at <@ period AND start = 0) IS TRUE AND (terms @@ labels) IS NOT FALSE
            ORDER BY occurred_at DESC LIMIT breadth
        ) AS p
    ), nearest AS (
        SELECT * FROM (
            SELECT DISTINCT ON (record_id) address, record_id, greatest(at - present, present - at) AS distance
            FROM found ORDER BY record_id, distance
        ) AS records
        ORDER BY distance, record_id DESC LIMIT breadth
    )
    SELECT p.namespace_id, p.record_id, p.start, p.length, p.traits, p.thread, p.voice,
           date_part('epoch', p.occurred_at)
    FROM nearest n,
    LATERAL (SELECT * FROM stash.passages WHERE ctid = n.address OFFSET 0) AS p,
    LATERAL (
        SELECT FROM stash.live r
        WHERE (r.namespace_id, r.id) = (p.namespace_id, p.record_id)
          AND stash.shown(r.kind, r.status, r.occurred_at, r.valid_until, span, as_of, history)
        OFFSET 0
    ) AS r
    ORDER BY (p.voice = named) IS NOT TRUE, (p.voice = 'tool' OR p.traits & only_asks > 0) IS TRUE,
             n.distance, p.record_id DESC
    LIMIT most;
END $$;
