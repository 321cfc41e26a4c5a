-- Searches are functions so that they can fix their own plans. Planning would cost more than
-- running them, and a table's statistics are at their worst just after a bulk load.
--
-- `(...) IS TRUE` keeps a condition away from the indexes, and `OFFSET 0` keeps a lookup a lookup.
-- tests/recall/test_indexes.py shows the plan that each of them prevents.
-- A pool is an array of the passages' row addresses, good within one statement's snapshot.

-- About how many passages the whole database holds, without reading any.
CREATE FUNCTION stash.crowd() RETURNS double precision LANGUAGE sql STABLE
RETURN pg_relation_size('stash.passages_pkey') / 45.0;

-- How many passages in the namespaces hold each term, and some of the voices heard in them.
CREATE FUNCTION stash.term_statistics(scope bigint[], wanted text[])
RETURNS TABLE (term text, passages bigint) LANGUAGE plpgsql STABLE AS $$
DECLARE
    lowest bigint;
    highest bigint;
BEGIN
    IF cardinality(scope) <= 16 THEN
        RETURN QUERY
        SELECT w.term, c.passages
        FROM unnest(wanted) AS w (term), LATERAL (
            SELECT sum(t.passages) AS passages FROM stash.term_counts t
            WHERE t.term = w.term AND t.namespace_id = ANY (scope)
        ) AS c
        WHERE c.passages > 0;
    ELSE
        SELECT min(id), max(id) INTO lowest, highest FROM unnest(scope) AS id;
        RETURN QUERY
        SELECT t.term, sum(t.passages) FROM stash.term_counts t
        WHERE t.term = ANY (wanted) AND t.namespace_id BETWEEN lowest AND highest
          AND (t.namespace_id IN (SELECT unnest(scope))) IS TRUE
        GROUP BY 1;
    END IF;
    RETURN QUERY
    SELECT t.term, 1::bigint FROM stash.term_counts t
    WHERE t.namespace_id = ANY (scope[:64]) AND t.term LIKE ' voice %' LIMIT 64;
END $$;

-- Passages that match an expression over terms and labels.
CREATE FUNCTION stash.matching(scope bigint[], expression tsquery, span tstzrange, most integer)
RETURNS tid[] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT ctid FROM stash.passages
        WHERE terms @@ expression AND (namespace_id IN (SELECT unnest(scope))) IS TRUE
          AND (occurred_at <@ span) IS NOT FALSE
        LIMIT most);
END $$;

-- The passages of episodes that occurred in a span of time.
CREATE FUNCTION stash.during(scope bigint[], labels tsquery, span tstzrange, most integer)
RETURNS tid[] LANGUAGE plpgsql STABLE SET enable_bitmapscan = off AS $$
BEGIN
    RETURN ARRAY(
        SELECT ctid FROM stash.passages
        WHERE namespace_id = ANY (scope) AND (terms @@ labels) IS NOT FALSE
          AND occurred_at BETWEEN coalesce(lower(span), '-infinity')
                              AND coalesce(upper(span), 'infinity')
        LIMIT most);
END $$;

-- Every passage that the filters let through.
CREATE FUNCTION stash.within(scope bigint[], labels tsquery, span tstzrange)
RETURNS tid[] LANGUAGE plpgsql STABLE SET enable_bitmapscan = off AS $$
BEGIN
    RETURN ARRAY(
        SELECT ctid FROM stash.passages
        WHERE namespace_id = ANY (scope) AND (terms @@ labels) IS NOT FALSE
          AND (occurred_at <@ span) IS NOT FALSE);
END $$;

-- The passages with the nearest sketches: the English model's, or those of the second `model`.
-- The graph is shared by all namespaces. It is not asked where it would mostly find other
-- people's passages, and it is not believed when it comes up short.
CREATE FUNCTION stash.nearest(
    scope bigint[], size bigint, labels tsquery, span tstzrange, near varbit, model text,
    most integer
) RETURNS tid[] LANGUAGE plpgsql STABLE SET enable_bitmapscan = off AS $$
DECLARE
    pool tid[] := '{}';
BEGIN
    IF size * size > 10 * most * stash.crowd() THEN
        PERFORM set_config('hnsw.ef_search', most::text, true),
                set_config('hnsw.iterative_scan', 'relaxed_order', true),
                set_config('hnsw.max_scan_tuples', least(size / 4 + 1, 20000)::text, true);
        IF model IS NULL THEN
            pool := ARRAY(
                SELECT ctid FROM stash.passages
                WHERE (namespace_id IN (SELECT unnest(scope))) IS TRUE
                  AND (terms @@ labels) IS NOT FALSE AND (occurred_at <@ span) IS NOT FALSE
                ORDER BY sketch <~> near LIMIT most);
        ELSE
            pool := ARRAY(
                SELECT ctid FROM stash.passages
                WHERE (namespace_id IN (SELECT unnest(scope)) AND space = model) IS TRUE
                  AND (terms @@ labels) IS NOT FALSE AND (occurred_at <@ span) IS NOT FALSE
                ORDER BY second_sketch <~> near LIMIT most);
        END IF;
    END IF;
    IF cardinality(pool) < most AND model IS NULL THEN
        pool := ARRAY(
            SELECT ctid FROM stash.passages
            WHERE namespace_id = ANY (scope)
              AND (terms @@ labels) IS NOT FALSE AND (occurred_at <@ span) IS NOT FALSE
            ORDER BY hamming_distance(sketch, near) LIMIT most);
    ELSIF cardinality(pool) < most THEN
        pool := ARRAY(
            SELECT p.ctid FROM unnest(scope) AS covered (id), LATERAL (
                SELECT ctid, second_sketch FROM stash.passages
                WHERE (space, namespace_id) = (model, covered.id) AND start >= 0
                  AND (terms @@ labels) IS NOT FALSE AND (occurred_at <@ span) IS NOT FALSE
                OFFSET 0
            ) AS p
            ORDER BY hamming_distance(p.second_sketch, near) LIMIT most);
    END IF;
    RETURN pool;
END $$;

-- The passages worth scoring. A small scope, or a narrow filter, is read whole. Otherwise they
-- are those with the rarest words, the nearest in meaning, and some from the periods named.
CREATE FUNCTION stash.pool(
    scope bigint[], size bigint, labels tsquery, span tstzrange, periods tstzmultirange,
    expressions tsquery[], loose tsquery,
    asked halfvec, model text, second_near varbit,
    breadth integer, whole boolean
) RETURNS tid[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    few constant integer := 2500;
    many_matches constant integer := 1500;
    from_a_period constant integer := 300;
    matching_in_a_period constant integer := 500;
    pool tid[] := '{}';
    matches tid[];
    narrowed tsquery := labels;
    expression tsquery;
    period tstzrange;
BEGIN
    IF size <= few OR whole AND labels IS NULL THEN
        RETURN stash.within(scope, labels, span);
    END IF;
    IF cardinality(scope) <= 16 AND size < stash.crowd() / 2 THEN
        SELECT string_agg(quote_literal(' namespace ' || id), '|')::tsquery INTO narrowed
        FROM unnest(scope) AS id;
        narrowed := coalesce(narrowed && labels, narrowed);
    END IF;
    IF labels IS NOT NULL THEN
        pool := stash.matching(scope, narrowed, span, CASE WHEN NOT whole THEN few END);
        IF whole OR cardinality(pool) < few THEN
            RETURN pool;
        END IF;
    ELSIF span IS NOT NULL THEN
        pool := stash.during(scope, NULL, span, few);
    END IF;
    IF cardinality(pool) NOT BETWEEN 1 AND few - 1 THEN
        pool := stash.nearest(scope, size, labels, span, binary_quantize(asked), NULL, breadth);
        IF model IS NOT NULL THEN
            pool := pool || stash.nearest(scope, size, labels, span, second_near, model, breadth);
        END IF;
        IF NOT isempty(periods) THEN
            pool := pool || stash.telling(scope, labels, periods, from_a_period);
        END IF;
        FOR period IN SELECT unnest(periods) LOOP
            matches := stash.during(scope, labels, period, from_a_period);
            IF cardinality(matches) = from_a_period AND loose IS NOT NULL THEN
                pool := pool || stash.during(
                    scope, coalesce(loose && labels, loose), period, matching_in_a_period);
            END IF;
            pool := pool || matches;
        END LOOP;
    END IF;
    -- The loosest expression comes first. A stricter one is needed only if that was cut short.
    FOREACH expression IN ARRAY expressions LOOP
        matches := stash.matching(
            scope, coalesce(expression && narrowed, expression), span, many_matches);
        pool := pool || matches;
        EXIT WHEN cardinality(matches) < many_matches;
    END LOOP;
    RETURN pool;
END $$;

-- For each of a namespace's records, the nearest others of a kind.
CREATE FUNCTION stash.similar(namespace bigint, ids bigint[], kind text, most integer)
RETURNS TABLE (asked bigint, id bigint, cosine double precision) LANGUAGE plpgsql STABLE AS $$
DECLARE
    scope bigint[] := ARRAY[namespace];
    labels tsquery := quote_literal(' kind ' || kind);
    size bigint := (SELECT passages FROM stash.term_statistics(scope, '{""}') WHERE term = '');
    few constant integer := 2000;
    everyone tid[] := CASE WHEN size <= 2 * few THEN stash.within(scope, labels, NULL) ELSE
        stash.matching(scope, labels && quote_literal(' namespace ' || namespace)::tsquery, NULL, few)
    END;
    complete boolean := size <= 2 * few OR cardinality(everyone) < few;
    breadth integer := 12 + 4 * most;
BEGIN
    RETURN QUERY
    WITH sketches AS MATERIALIZED (
        SELECT p.ctid AS address, p.sketch FROM stash.passages p
        WHERE complete AND p.ctid = ANY (everyone)
    )
    SELECT q.id, near.record_id, near.cosine
    FROM unnest(ids) AS q (id),
    LATERAL (
        SELECT v.embedding, binary_quantize(v.embedding) AS sketch FROM stash.vectors v
        WHERE (v.namespace_id, v.record_id, v.start) = (namespace, q.id, 0)
          AND v.embedding IS NOT NULL
        OFFSET 0
    ) AS own,
    LATERAL (
        SELECT p.record_id, v.cosine
        FROM stash.passages p, LATERAL (
            SELECT -(embedding <#> own.embedding) AS cosine FROM stash.vectors
            WHERE (namespace_id, record_id, start) = (namespace, p.record_id, p.start) OFFSET 0
        ) AS v
        WHERE p.ctid = ANY (CASE WHEN complete
            THEN ARRAY(SELECT address FROM sketches s ORDER BY s.sketch <~> own.sketch LIMIT breadth)
            ELSE stash.nearest(scope, size, labels, NULL, own.sketch, NULL, breadth) END)
          AND (p.start = 0 AND p.record_id <> q.id AND v.cosine IS NOT NULL) IS TRUE
        ORDER BY v.cosine DESC, p.record_id LIMIT most
    ) AS near;
END $$;
