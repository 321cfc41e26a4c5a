-- name: load
SELECT * FROM stash.live_facts WHERE namespace_id = :namespace_id AND id = ANY (:ids) ORDER BY id;

-- name: page
SELECT fact.*
FROM (
    SELECT newest.*
    FROM unnest(:namespace_ids::bigint[]) AS covered (id)
    CROSS JOIN LATERAL (
        SELECT r.namespace_id, r.id, r.occurred_at FROM stash.live r
        WHERE r.namespace_id = covered.id AND r.kind = 'fact'
          AND stash.is_shown(r.status, r.occurred_at, r.valid_until, :as_of, :include_history)
        ORDER BY r.occurred_at DESC, r.id DESC LIMIT :limit::bigint + :offset::bigint
    ) newest
    ORDER BY occurred_at DESC, id DESC LIMIT :limit OFFSET :offset
) page
CROSS JOIN LATERAL (
    SELECT * FROM stash.live_facts WHERE namespace_id = page.namespace_id AND id = page.id OFFSET 0
) fact
ORDER BY page.occurred_at DESC, page.id DESC;

-- name: page_of_entity
-- A rare entity's facts are sorted. A common one's are met soon enough among the newest.
WITH wanted AS (
    SELECT covered.id, :limit::bigint + :offset::bigint AS room, ARRAY(
        SELECT id FROM stash.facts WHERE namespace_id = covered.id AND entity_key = ANY (:keys)
        LIMIT :common
    ) AS ids
    FROM unnest(:namespace_ids::bigint[]) AS covered (id)
    OFFSET 0
), page AS (
    SELECT r.namespace_id, r.id, r.occurred_at
    FROM wanted
    CROSS JOIN LATERAL (
        SELECT r.* FROM unnest(wanted.ids) AS fact (id)
        CROSS JOIN LATERAL (
            SELECT * FROM stash.live WHERE namespace_id = wanted.id AND id = fact.id OFFSET 0
        ) r
        WHERE cardinality(wanted.ids) < :common
          AND stash.is_shown(r.status, r.occurred_at, r.valid_until, :as_of, :include_history)
        UNION ALL (
            SELECT r.* FROM stash.live r
            WHERE cardinality(wanted.ids) = :common AND r.namespace_id = wanted.id AND r.kind = 'fact'
              AND stash.is_shown(r.status, r.occurred_at, r.valid_until, :as_of, :include_history)
              AND (SELECT entity_key FROM stash.facts WHERE namespace_id = wanted.id AND id = r.id)
                  = ANY (:keys)
            ORDER BY r.occurred_at DESC, r.id DESC LIMIT wanted.room
        )
    ) r
    ORDER BY r.occurred_at DESC, r.id DESC LIMIT :limit OFFSET :offset
)
SELECT fact.*
FROM page
CROSS JOIN LATERAL (
    SELECT * FROM stash.live_facts WHERE namespace_id = page.namespace_id AND id = page.id OFFSET 0
) fact
ORDER BY page.occurred_at DESC, page.id DESC;

-- name: entity_keys
-- The key itself if anything has it, and otherwise those that hold it as whole words.
WITH known AS NOT MATERIALIZED (
    SELECT namespace_id, id, entity_key AS key FROM stash.facts
    UNION ALL
    SELECT namespace_id, id, to_key FROM stash.relationships WHERE :with_targets
)
SELECT CASE
    WHEN EXISTS (
        SELECT FROM known
        WHERE namespace_id = ANY (:namespace_ids) AND key = :key
          AND EXISTS (SELECT FROM stash.live r WHERE (r.namespace_id, r.id) = (known.namespace_id, known.id))
    ) THEN ARRAY[:key::text]
    ELSE ARRAY(
        SELECT key FROM (
            SELECT DISTINCT key FROM stash.entities_matching(:namespace_ids, (
                SELECT string_agg(quote_literal(word), ' & ')::tsquery
                FROM unnest(stash.name_words(:key)) AS word
            ))
            WHERE :with_targets OR NOT is_object OFFSET 0
        ) found
        WHERE strpos(stash.bare_name(key), stash.bare_name(:key)) > 0
        LIMIT :limit
    )
END;
