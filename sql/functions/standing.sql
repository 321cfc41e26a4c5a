-- Standing statements as a block shows them. search.sql has the conventions.

-- A standing statement as it is shown, unless it or its source is gone, dismissed or corrected.
CREATE FUNCTION stash.standing_statement(home bigint, statement bigint)
RETURNS TABLE (namespace text, episode_id bigint, content text, occurred_at timestamptz,
               created_at timestamptz, speaker text)
LANGUAGE sql STABLE AS $$
    SELECT r.namespace::text, source.id, coalesce(s.quote, source.content), source.occurred_at,
           r.created_at,
           (SELECT speaker FROM stash.episodes WHERE (namespace_id, id) = (home, source.id))
    FROM (SELECT * FROM stash.live WHERE (namespace_id, id) = (home, statement) OFFSET 0) r, (
        SELECT * FROM stash.sources
        WHERE (namespace_id, record_id) = (home, statement) AND withheld_for IS NULL OFFSET 0
    ) s, LATERAL (
        SELECT * FROM stash.live WHERE (namespace_id, id) = (home, s.source_id) OFFSET 0
    ) source
    WHERE r.status = 'current' AND source.status = 'current'
$$;

-- The first statements of each tier, up to its limit. One is looked up only when its turn comes.
-- With a vector, those that were taken are ordered by their likeness to it.
CREATE FUNCTION stash.foremost_standing(
    scope bigint[], limits integer[], least_weight double precision, wanted halfvec
) RETURNS TABLE (
    namespace_id bigint, id bigint, tier integer, category text, namespace text, episode_id bigint,
    content text, occurred_at timestamptz, created_at timestamptz, speaker text
) LANGUAGE plpgsql STABLE SET enable_bitmapscan = off AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT namespace_id, id, tier, category, namespace, episode_id, content, occurred_at,
           created_at, speaker
    FROM generate_series(0, 2) AS tiers (tier), LATERAL (
        SELECT s.*, shown.*
        FROM (
            SELECT namespace_id, id, category, weight, is_repeated IS TRUE AS is_repeated
            FROM stash.standing
            WHERE namespace_id = ANY (scope) AND stash.tier(pinned, category) = tier
              AND weight >= 0 AND (pinned OR weight >= least_weight)
            ORDER BY 5, weight DESC, id OFFSET 0
        ) s, LATERAL (SELECT * FROM stash.standing_statement(s.namespace_id, s.id) OFFSET 0) shown
        ORDER BY s.is_repeated, s.weight DESC, s.id
        LIMIT limits[tier + 1]
    ) taken
    ORDER BY tier, CASE WHEN wanted IS NOT NULL AND tier > 0 THEN (
        SELECT embedding <=> wanted FROM stash.standing
        WHERE (namespace_id, id) = (taken.namespace_id, taken.id)
    ) END, CASE WHEN tier > 0 THEN weight END DESC, id;
END $$;

-- The statements most like a vector. Their sketches choose the few whose embeddings are read.
CREATE FUNCTION stash.nearest_standing(
    scope bigint[], most integer, least_cosine double precision, wanted halfvec
) RETURNS TABLE (
    namespace_id bigint, id bigint, category text, namespace text, episode_id bigint,
    content text, occurred_at timestamptz, created_at timestamptz, speaker text
) LANGUAGE plpgsql STABLE SET enable_bitmapscan = off AS $$
#variable_conflict use_column
DECLARE
    signs bit(384) := binary_quantize(wanted);
BEGIN
    RETURN QUERY
    SELECT s.namespace_id, s.id, s.category, shown.*
    FROM (
        SELECT near.*, distance
        FROM (
            SELECT namespace_id, id, category FROM stash.standing
            WHERE namespace_id = ANY (scope) AND weight >= 0 AND category IS NOT NULL
              AND is_repeated IS NOT TRUE
            ORDER BY sketch <~> signs, id LIMIT 5 * most
        ) near, LATERAL (
            SELECT embedding <=> wanted FROM stash.standing
            WHERE (namespace_id, id) = (near.namespace_id, near.id) OFFSET 0
        ) exact (distance)
        WHERE distance <= 1 - least_cosine
        ORDER BY distance, id OFFSET 0
    ) s, LATERAL (SELECT * FROM stash.standing_statement(s.namespace_id, s.id) OFFSET 0) shown
    ORDER BY s.distance, s.id
    LIMIT most;
END $$;

-- What outdates each sentence, by its place in the arrays, and the words that replaced it.
CREATE FUNCTION stash.successors_of(namespace_ids bigint[], episode_ids bigint[], sentences text[])
RETURNS TABLE (
    place integer, certain boolean, since timestamptz, id bigint, episode_id bigint, speaker text,
    occurred_at timestamptz, content text, is_partial boolean
) LANGUAGE plpgsql STABLE SET enable_bitmapscan = off AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT asked.place::integer - 1 AS place, o.certain, o.since, o.successor_id AS id, newer.*,
           -- Only part of a sentence has ended if the quote is short, or if another fact of it holds.
           length(o.quote) < 0.7 * length(asked.sentence) OR o.successor_quote IS NULL AND EXISTS (
               SELECT FROM stash.sources s, LATERAL (
                   SELECT * FROM stash.live WHERE (namespace_id, id) = (s.namespace_id, s.record_id)
                   OFFSET 0
               ) fact
               WHERE (s.namespace_id, s.source_id) = (asked.namespace_id, asked.episode_id)
                 AND stash.overlap(s.quote, asked.sentence)
                 AND fact.kind = 'fact' AND fact.status = 'current'
           ) AS is_partial
    FROM unnest(namespace_ids, episode_ids, sentences)
         WITH ORDINALITY AS asked (namespace_id, episode_id, sentence, place)
    CROSS JOIN LATERAL (
        SELECT * FROM stash.outdated_in(asked.namespace_id, asked.episode_id) OFFSET 0
    ) o
    LEFT JOIN LATERAL (
        SELECT e.id AS episode_id, e.speaker, r.occurred_at, left(
            coalesce(nullif(o.successor_quote, ''), nullif(said.quote, ''), r.content), 600
        ) AS content
        FROM (
            SELECT * FROM stash.live WHERE (namespace_id, id) = (asked.namespace_id, o.successor_id)
            OFFSET 0
        ) r
        LEFT JOIN LATERAL (
            SELECT * FROM stash.testimony WHERE (namespace_id, record_id) = (r.namespace_id, r.id)
            ORDER BY occurred_at DESC, episode_id DESC LIMIT 1
        ) said ON true
        CROSS JOIN LATERAL (
            SELECT * FROM stash.episodes
            WHERE (namespace_id, id) = (r.namespace_id, coalesce(said.episode_id, r.id)) OFFSET 0
        ) e
    ) newer ON true
    WHERE stash.overlap(o.quote, asked.sentence)
      -- "We moved from Leeds to York" is not outdated by its own second half.
      AND (newer.episode_id = asked.episode_id AND stash.overlap(newer.content, asked.sentence))
          IS NOT TRUE
    ORDER BY o.since, o.successor_id;
END $$;
