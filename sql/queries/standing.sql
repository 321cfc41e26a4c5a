-- name: foremost
-- The first statements of each tier. One is looked up only when its turn comes.
SELECT first.*
FROM generate_series(0, 2) AS tiers (tier), LATERAL (
    SELECT s.*, shown.*, 1 - (
        SELECT embedding <=> :vector::halfvec FROM stash.standing
        WHERE (namespace_id, id) = (s.namespace_id, s.id) AND :vector::halfvec IS NOT NULL
    ) AS cosine
    FROM (
        SELECT namespace_id, id, tier, category, weight, is_repeated IS TRUE AS is_repeated
        FROM stash.standing
        WHERE namespace_id = ANY (:namespace_ids) AND stash.tier(pinned, category) = tier
          AND weight >= 0 AND (pinned OR weight >= :least_weight)
        ORDER BY is_repeated, weight DESC, id OFFSET 0
    ) s, LATERAL (SELECT * FROM stash.standing_statement(s.namespace_id, s.id) OFFSET 0) shown
    ORDER BY s.is_repeated, s.weight DESC, s.id
    LIMIT :limit
) first
ORDER BY first.tier, first.cosine DESC NULLS LAST,
         CASE WHEN first.tier > 0 THEN first.weight END DESC, first.id;

-- name: nearest
SELECT s.*, shown.*
FROM (
    SELECT namespace_id, id, category, 1 - (embedding <=> :vector::halfvec) AS cosine
    FROM stash.standing
    WHERE namespace_id = ANY (:namespace_ids) AND embedding IS NOT NULL AND category IS NOT NULL
    ORDER BY is_repeated IS TRUE, cosine DESC, id
    LIMIT 4 * :limit
) s, LATERAL (SELECT * FROM stash.standing_statement(s.namespace_id, s.id) OFFSET 0) shown
WHERE s.cosine >= :least_cosine
ORDER BY s.cosine DESC, s.id
LIMIT :limit;

-- name: successors
-- What outdates each sentence, by its place in the arrays, and the words that replaced it.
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
FROM unnest(:namespace_ids::bigint[], :episode_ids::bigint[], :sentences::text[])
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

-- name: citing
-- The statements of these sources, forgotten ones included.
SELECT r.id, s.source_id, r.content, r.status, r.forgotten_at IS NULL AS is_live,
       r.forgotten_at IS NULL AND r.status = 'current' AND r.origin <> 'asserted' AS is_derived,
       st.category, st.weight, st.pinned
FROM stash.sources s, LATERAL (
    SELECT * FROM stash.standing WHERE (namespace_id, id) = (s.namespace_id, s.record_id) OFFSET 0
) st, LATERAL (
    SELECT * FROM stash.records WHERE (namespace_id, id) = (s.namespace_id, s.record_id) OFFSET 0
) r
WHERE s.namespace_id = :namespace_id AND s.source_id = ANY (:ids)
ORDER BY r.id;

-- name: quoted
-- Where a fact or a statement was last said.
SELECT episode_id, quote FROM stash.testimony
WHERE (namespace_id, record_id) = (:namespace_id, :id)
ORDER BY occurred_at DESC, episode_id DESC
LIMIT 1;

-- name: put
-- A pin leaves the worker's finding as it is, and the worker leaves the pin.
INSERT INTO stash.standing AS s (namespace_id, id, category, weight, pinned)
SELECT :namespace_id, *
FROM unnest(:ids::bigint[], :categories::text[], :weights::float8[], :pins::boolean[])
ON CONFLICT (namespace_id, id) DO UPDATE
SET category = coalesce(excluded.category, s.category), pinned = excluded.pinned OR s.pinned,
    weight = CASE WHEN excluded.category IS NULL THEN s.weight ELSE excluded.weight END;

-- name: unpin
UPDATE stash.standing SET pinned = false WHERE namespace_id = :namespace_id AND id = ANY (:ids);

-- name: embed
UPDATE stash.standing s SET embedding = given.embedding
FROM unnest(:ids::bigint[], :embeddings::halfvec[]) AS given (id, embedding)
WHERE s.namespace_id = :namespace_id AND s.id = ANY (:ids) AND s.id = given.id;

-- name: mark_repeats
-- Among the statements with the words and the speaker of one of these, all but the last shown.
WITH copies AS (
    SELECT copy.id, shown.episode_id IS NULL OR 1 < row_number() OVER (
        PARTITION BY wording.hash, shown.speaker ORDER BY shown.occurred_at DESC, copy.id DESC
    ) AS is_repeated
    FROM (
        SELECT DISTINCT hashtext(lower(content)) AS hash FROM stash.records
        WHERE namespace_id = :namespace_id AND id = ANY (:ids)
    ) wording
    CROSS JOIN LATERAL (
        SELECT id FROM stash.records
        WHERE namespace_id = :namespace_id AND kind = 'standing'
          AND hashtext(lower(content)) = wording.hash
        ORDER BY occurred_at DESC, id DESC LIMIT 2000
    ) copy
    LEFT JOIN LATERAL stash.standing_statement(:namespace_id, copy.id) shown ON true
)
UPDATE stash.standing s SET is_repeated = copies.is_repeated
FROM copies
WHERE s.namespace_id = :namespace_id AND s.id = ANY (ARRAY(SELECT id FROM copies))
  AND s.id = copies.id AND s.is_repeated IS DISTINCT FROM copies.is_repeated;
