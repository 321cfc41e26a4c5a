-- Records as hits show them. search.sql has the conventions.

-- The best records as hits show them, with the facts that say most of what an episode among them
-- says, and whatever has since replaced or disputed any of these.
CREATE FUNCTION stash.shown_as(namespace_ids bigint[], ids bigint[], starts integer[])
RETURNS TABLE (
    id bigint, namespace_id bigint, namespace text, kind text, status text,
    confidence double precision, occurred_at timestamptz, valid_until timestamptz,
    created_at timestamptz, superseded_by bigint, rival bigint, outdated_by bigint,
    outdated jsonb, restates bigint[],
    text text, text_start integer, is_cut boolean, embedding halfvec,
    ref text, speaker text, role text, session text, metadata jsonb,
    strain double precision, coherence text,
    reason text, sources bigint[]
) LANGUAGE plpgsql STABLE SET enable_bitmapscan = off AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH RECURSIVE asked AS (
        SELECT * FROM unnest(namespace_ids, ids, starts) AS asked (namespace_id, id, start)
    ), restating AS (
        SELECT a.namespace_id, s.record_id AS id, array_agg(a.id) AS restates
        FROM asked a, LATERAL (
            SELECT record_id, quote FROM stash.sources
            WHERE (namespace_id, source_id) = (a.namespace_id, a.id) AND withheld_for IS NULL
            LIMIT 8
        ) AS s, LATERAL (
            SELECT least(octet_length(content), octet_length(s.quote)) AS size FROM stash.live
            WHERE (namespace_id, id) = (a.namespace_id, s.record_id) AND (kind = 'fact') IS TRUE
            OFFSET 0
        ) AS fact, LATERAL (
            SELECT octet_length(content) AS size FROM stash.live
            WHERE (namespace_id, id) = (a.namespace_id, a.id) OFFSET 0
        ) AS episode
        WHERE fact.size >= 0.65 * episode.size
        GROUP BY 1, 2
    ), reached (namespace_id, id, rival, outdated_by, outdated, next) AS (
        SELECT namespace_id, NULL::bigint, NULL::bigint, NULL::bigint, NULL::jsonb, array_agg(id)
        FROM (SELECT namespace_id, id FROM asked UNION SELECT namespace_id, id FROM restating) AS s
        GROUP BY namespace_id
        UNION
        SELECT r.namespace_id, l.id, l.rival, l.outdated_by, o.statements,
               o.successors || ARRAY[l.rival, l.outdated_by, l.superseded_by]
        FROM reached r, unnest(r.next) AS next (id), LATERAL (
            SELECT l.id, l.kind, l.superseded_by, CASE WHEN l.status = 'disputed' THEN (
                SELECT max(c.new_id) FROM stash.contradictions c
                WHERE (c.namespace_id, c.old_id) = (l.namespace_id, l.id) AND (
                    SELECT status = 'open' FROM stash.live
                    WHERE (namespace_id, id) = (c.namespace_id, c.id))
            ) END AS rival,
            CASE WHEN (l.kind, l.status) = ('fact', 'current')
                 THEN stash.outdated_by(l.namespace_id, l.id) END AS outdated_by
            FROM stash.live l WHERE (l.namespace_id, l.id) = (r.namespace_id, next.id) OFFSET 0
        ) AS l, LATERAL (
            SELECT jsonb_agg(s ORDER BY certain DESC, since DESC) AS statements,
                   array_agg(successor_id) AS successors
            FROM stash.outdated_in(r.namespace_id, l.id) AS s WHERE l.kind = 'episode'
        ) AS o
    )
    SELECT r.id, r.namespace_id, r.namespace::text, r.kind, r.status, r.confidence, r.occurred_at,
           r.valid_until, r.created_at, r.superseded_by,
           w.rival, w.outdated_by, w.outdated, restating.restates,
           substr(r.content, excerpt.start + 1, excerpt.length), excerpt.start,
           substr(r.content, excerpt.start + excerpt.length + 1, 1) <> '',
           (SELECT embedding FROM stash.vectors v
            WHERE (v.namespace_id, v.record_id, v.start) = (r.namespace_id, r.id, coalesce(a.start, 0))),
           e.ref, e.speaker, e.role, e.session, e.metadata, f.strain, stash.coherence(f.strain),
           CASE WHEN r.kind = 'claim' THEN (
               SELECT reason FROM stash.claims WHERE (namespace_id, id) = (r.namespace_id, r.id)
           ) END,
           CASE WHEN r.kind <> 'episode' THEN stash.episodes_behind(r.namespace_id, r.id, ids) END
    FROM reached w
    LEFT JOIN asked a USING (namespace_id, id)
    LEFT JOIN restating USING (namespace_id, id)
    CROSS JOIN LATERAL (
        SELECT * FROM stash.live WHERE (namespace_id, id) = (w.namespace_id, w.id) OFFSET 0
    ) AS r
    CROSS JOIN LATERAL (
        SELECT CASE WHEN octet_length(r.content) > 4000 THEN greatest(a.start - 300, 0) ELSE 0 END,
               CASE WHEN octet_length(r.content) > 4000 THEN 1240 ELSE 4000 END
    ) AS excerpt (start, length)
    LEFT JOIN LATERAL (
        SELECT * FROM stash.episodes
        WHERE r.kind = 'episode' AND (namespace_id, id) = (r.namespace_id, r.id) OFFSET 0
    ) AS e ON true
    LEFT JOIN LATERAL (
        SELECT strain FROM stash.facts
        WHERE r.kind = 'fact' AND (namespace_id, id) = (r.namespace_id, r.id) OFFSET 0
    ) AS f ON true;
END $$;

-- The episodes that a record rests on, directly or through facts: the latest few, and any that
-- are among `preferred`.
CREATE FUNCTION stash.episodes_behind(home bigint, record bigint, preferred bigint[])
RETURNS bigint[] LANGUAGE plpgsql STABLE SET enable_bitmapscan = off AS $$
BEGIN
    RETURN ARRAY(
        SELECT DISTINCT unnest(CASE WHEN r.kind = 'episode' THEN ARRAY[s.source_id]
                                    ELSE stash.episodes_behind(home, s.source_id, preferred) END)
        FROM (
            (SELECT source_id FROM stash.sources
             WHERE (namespace_id, record_id) = (home, record) AND withheld_for IS NULL
             ORDER BY source_id DESC LIMIT 3)
            UNION
            SELECT source_id FROM stash.sources
            WHERE (namespace_id, record_id) = (home, record) AND withheld_for IS NULL
              AND source_id = ANY (preferred)
        ) AS s, LATERAL (
            SELECT kind FROM stash.live WHERE (namespace_id, id) = (home, s.source_id) OFFSET 0
        ) AS r
        WHERE r.kind IN ('episode', 'fact'));
END $$;
