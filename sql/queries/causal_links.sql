-- name: add
INSERT INTO stash.causal_links (namespace_id, id, cause_id, effect_id)
SELECT :namespace_id, * FROM unnest(:ids::bigint[], :cause_ids::bigint[], :effect_ids::bigint[]);

-- name: between
SELECT link.*
FROM unnest(:cause_ids::bigint[], :effect_ids::bigint[]) AS pair (cause_id, effect_id)
CROSS JOIN LATERAL (
    SELECT * FROM stash.live_causal_links
    WHERE namespace_id = :namespace_id
      AND cause_fact_id = pair.cause_id AND effect_fact_id = pair.effect_id
    LIMIT 1
) link;

-- name: assert
UPDATE stash.records SET origin = 'asserted', confidence = :confidence
WHERE namespace_id = :namespace_id AND id = :id;

-- name: page
SELECT link.*
FROM unnest(:namespace_ids::bigint[]) AS covered (id)
CROSS JOIN LATERAL (
    SELECT * FROM stash.live_causal_links WHERE namespace_id = covered.id
    ORDER BY id DESC LIMIT :limit::bigint + :offset::bigint
) link
ORDER BY link.id DESC
LIMIT :limit OFFSET :offset;

-- name: page_of_fact
SELECT link.*
FROM (
    SELECT namespace_id, id FROM stash.causal_links
    WHERE namespace_id = ANY (:namespace_ids) AND (cause_id = :fact_id OR effect_id = :fact_id)
    ORDER BY id DESC OFFSET 0
) found, LATERAL (
    SELECT * FROM stash.live_causal_links
    WHERE (namespace_id, id) = (found.namespace_id, found.id) OFFSET 0
) link
ORDER BY found.id DESC
LIMIT :limit OFFSET :offset;

-- name: from_causes
SELECT * FROM stash.live_causal_links
WHERE namespace_id = :namespace_id AND cause_fact_id = ANY (:fact_ids)
ORDER BY id LIMIT :limit;

-- name: to_effects
SELECT * FROM stash.live_causal_links
WHERE namespace_id = :namespace_id AND effect_fact_id = ANY (:fact_ids)
ORDER BY id LIMIT :limit;
