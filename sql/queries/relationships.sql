-- name: add
INSERT INTO stash.relationships
    (namespace_id, id, fact_id, from_entity, from_key, relation_type, to_entity, to_key)
SELECT :namespace_id, *
FROM jsonb_to_recordset(:relationships) AS new (
    id bigint, fact_id bigint, from_entity text, from_key text, relation_type text,
    to_entity text, to_key text
);

-- name: of_facts
SELECT id, fact_id, from_entity, relation_type, to_entity, (
    SELECT origin = 'asserted' FROM stash.records WHERE namespace_id = e.namespace_id AND id = e.id
) AS asserted
FROM unnest(:ids::bigint[]) AS fact (given_id)
CROSS JOIN LATERAL (
    SELECT * FROM stash.relationships WHERE namespace_id = :namespace_id AND fact_id = given_id OFFSET 0
) e;

-- name: page
SELECT found.*
FROM stash.newest(:namespace_ids, 'relationship', ARRAY['current', 'disputed'], :limit, :offset) page
CROSS JOIN LATERAL (
    SELECT * FROM stash.live_relationships
    WHERE namespace_id = page.namespace_id AND id = page.id OFFSET 0
) found
ORDER BY page.occurred_at DESC, page.id DESC;

-- name: page_of_entity
WITH wanted AS (
    SELECT covered.id AS namespace_id, key, :limit::bigint + :offset::bigint AS room
    FROM unnest(:namespace_ids::bigint[]) AS covered (id), unnest(:keys::text[]) AS key
), page AS (
    SELECT DISTINCT wanted.namespace_id, edge.id
    FROM wanted
    CROSS JOIN LATERAL (
        (
            SELECT id FROM stash.relationships e
            WHERE namespace_id = wanted.namespace_id AND from_key = wanted.key
              AND stash.holds(e.namespace_id, e.id)
            ORDER BY id DESC LIMIT wanted.room
        ) UNION ALL (
            SELECT id FROM stash.relationships e
            WHERE namespace_id = wanted.namespace_id AND to_key = wanted.key
              AND stash.holds(e.namespace_id, e.id)
            ORDER BY id DESC LIMIT wanted.room
        )
    ) edge
    ORDER BY edge.id DESC LIMIT :limit OFFSET :offset
)
SELECT found.*
FROM page
CROSS JOIN LATERAL (
    SELECT * FROM stash.live_relationships
    WHERE namespace_id = page.namespace_id AND id = page.id OFFSET 0
) found
ORDER BY page.id DESC;
