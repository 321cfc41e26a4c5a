-- name: foremost
SELECT * FROM stash.foremost_standing(:namespace_ids, :limits, :least_weight, :vector);

-- name: nearest
SELECT * FROM stash.nearest_standing(:namespace_ids, :limit, :least_cosine, :vector);

-- name: successors
SELECT * FROM stash.successors_of(:namespace_ids, :episode_ids, :sentences);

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
UPDATE stash.standing s SET embedding = given.embedding, sketch = binary_quantize(given.embedding)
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
