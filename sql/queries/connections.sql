-- name: facts
SELECT r.id, r.content, r.status, f.entity, f.entity_key, f.property, f.value, f.negated,
       r.occurred_at,
       (SELECT min(source_id) FROM stash.sources
        WHERE namespace_id = :namespace_id AND record_id = wanted.id) AS episode_id
FROM unnest(:ids::bigint[]) WITH ORDINALITY AS wanted (id, place)
CROSS JOIN LATERAL (
    SELECT * FROM stash.live WHERE namespace_id = :namespace_id AND id = wanted.id LIMIT 1
) r
CROSS JOIN LATERAL (
    SELECT * FROM stash.facts WHERE namespace_id = :namespace_id AND id = wanted.id LIMIT 1
) f
WHERE r.status IN ('current', 'disputed')
ORDER BY place;

-- name: with_trait
-- The earliest, so that a pattern stops changing once it has enough members.
SELECT ARRAY(
    SELECT unnest(members.ids)
    FROM (
        SELECT DISTINCT stash.trait(property, value) AS trait FROM stash.facts
        WHERE namespace_id = :namespace_id AND id = ANY (:ids)
        ORDER BY 1
    ) new
    CROSS JOIN LATERAL (
        SELECT ARRAY(
            SELECT id FROM stash.facts
            WHERE namespace_id = :namespace_id AND stash.trait(property, value) = new.trait
              AND closed_at IS NULL
            ORDER BY id LIMIT :limit
        ) AS ids
    ) members
    WHERE cardinality(members.ids) >= :fewest
);

-- name: about
-- The latest facts about each entity.
SELECT ARRAY(
    SELECT latest.id
    FROM unnest(:entity_keys::text[]) WITH ORDINALITY AS wanted (entity_key, place)
    CROSS JOIN LATERAL (
        SELECT id FROM stash.facts
        WHERE namespace_id = :namespace_id AND entity_key = wanted.entity_key
        ORDER BY id DESC LIMIT :limit
    ) latest
    ORDER BY place, id DESC
);

-- name: patterns
-- The patterns among these records or resting on them, with the facts that each cites.
SELECT p.id, p.status, p.forgotten_at IS NULL AS is_live, cited.*,
       (SELECT theme FROM stash.themes WHERE namespace_id = :namespace_id AND id = p.id) AS theme
FROM (
    SELECT unnest(:ids::bigint[]) AS id
    UNION
    SELECT resting.record_id
    FROM unnest(:ids::bigint[]) AS given (id), LATERAL (
        SELECT record_id FROM stash.sources
        WHERE namespace_id = :namespace_id AND source_id = given.id OFFSET 0
    ) resting
) touched
CROSS JOIN LATERAL (
    SELECT * FROM stash.records
    WHERE namespace_id = :namespace_id AND id = touched.id AND (kind = 'pattern') IS TRUE OFFSET 0
) p
CROSS JOIN LATERAL (
    SELECT array_agg(f.id ORDER BY f.id) AS fact_ids,
           coalesce(array_agg(f.id ORDER BY f.id) FILTER (
               WHERE f.forgotten_at IS NULL AND f.status IN ('current', 'disputed')
           ), '{}') AS holding_ids
    FROM stash.sources s, LATERAL (
        SELECT * FROM stash.records WHERE namespace_id = :namespace_id AND id = s.source_id OFFSET 0
    ) f
    WHERE s.namespace_id = :namespace_id AND s.record_id = p.id AND f.kind = 'fact'
) cited
WHERE cited.fact_ids IS NOT NULL
ORDER BY p.id;
