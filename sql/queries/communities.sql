-- name: changed
-- Each relationship with its own community, and those of a few others at its two ends.
SELECT e.id, e.from_key, e.to_key, stash.holds(e.namespace_id, e.id) AS holds,
       (SELECT community_id FROM stash.memberships WHERE namespace_id = e.namespace_id AND id = e.id),
       ARRAY(
           SELECT DISTINCT (
               SELECT community_id FROM stash.memberships
               WHERE namespace_id = e.namespace_id AND id = other.id
           )
           FROM unnest(ARRAY[e.from_key, e.to_key]) AS key
           CROSS JOIN LATERAL (
               (
                   SELECT id FROM stash.relationships
                   WHERE namespace_id = e.namespace_id AND from_key = key AND id < e.id
                     AND id <> ALL (:ids) ORDER BY id DESC LIMIT :limit
               ) UNION ALL (
                   SELECT id FROM stash.relationships
                   WHERE namespace_id = e.namespace_id AND to_key = key AND id < e.id
                     AND id <> ALL (:ids) ORDER BY id DESC LIMIT :limit
               ) UNION ALL (
                   SELECT id FROM stash.relationships
                   WHERE namespace_id = e.namespace_id AND from_key = key AND id > e.id LIMIT 1
               ) UNION ALL (
                   SELECT id FROM stash.relationships
                   WHERE namespace_id = e.namespace_id AND to_key = key AND id > e.id LIMIT 1
               )
           ) other
       ) AS nearby
FROM stash.relationships e
WHERE e.namespace_id = :namespace_id AND e.id = ANY (:ids)
ORDER BY e.id;

-- name: of_some
SELECT ARRAY(
    SELECT community_id FROM stash.memberships WHERE namespace_id = :namespace_id LIMIT :limit
);

-- name: sizes
SELECT community.id, (
    SELECT count(*) FROM stash.memberships
    WHERE namespace_id = :namespace_id AND community_id = community.id
) AS size
FROM unnest(:ids::bigint[]) AS community (id)
ORDER BY size, id;

-- name: edges
SELECT m.id, e.from_key, e.to_key, m.bridge
FROM stash.memberships m
CROSS JOIN LATERAL (
    SELECT * FROM stash.relationships WHERE namespace_id = m.namespace_id AND id = m.id OFFSET 0
) e
WHERE m.namespace_id = :namespace_id AND m.community_id = ANY (:ids);

-- name: assign
-- A relationship may have been erased since it was read.
WITH ended AS (
    DELETE FROM stash.memberships WHERE namespace_id = :namespace_id AND id = ANY (:ended)
)
INSERT INTO stash.memberships AS m (namespace_id, id, community_id, bridge)
SELECT :namespace_id, given.*
FROM unnest(:ids::bigint[], :community_ids::bigint[], :bridges::boolean[])
     AS given (id, community_id, bridge)
CROSS JOIN LATERAL (
    SELECT FROM stash.relationships WHERE namespace_id = :namespace_id AND id = given.id OFFSET 0
) e
ON CONFLICT (namespace_id, id) DO UPDATE
SET community_id = excluded.community_id, bridge = excluded.bridge
WHERE (m.community_id, m.bridge) <> (excluded.community_id, excluded.bridge);

-- name: largest
SELECT largest.namespace_id, largest.id AS community_id
FROM unnest(:namespace_ids::bigint[]) AS covered (id), LATERAL (
    SELECT namespace_id, id, relationships FROM stash.communities
    WHERE namespace_id = covered.id AND relationships > 0
    ORDER BY relationships DESC, id LIMIT :limit::bigint + :offset::bigint
) largest
ORDER BY largest.relationships DESC, largest.id
LIMIT :limit OFFSET :offset;

-- name: of_relationships
SELECT m.id, m.namespace_id, m.community_id
FROM unnest(:namespace_ids::bigint[], :ids::bigint[]) AS edge (namespace_id, id)
CROSS JOIN LATERAL (
    SELECT * FROM stash.memberships WHERE (namespace_id, id) = (edge.namespace_id, edge.id) OFFSET 0
) m;

-- name: members
-- The most central relationships that hold, of each community in turn.
SELECT c.id AS community_id, c.namespace_id, c.namespace, c.entities, found.*
FROM unnest(:namespace_ids::bigint[], :ids::bigint[]) WITH ORDINALITY
     AS wanted (namespace_id, id, place), LATERAL (
    SELECT *, (SELECT slug FROM stash.namespaces WHERE id = wanted.namespace_id) AS namespace
    FROM stash.communities WHERE (namespace_id, id) = (wanted.namespace_id, wanted.id) OFFSET 0
) c, LATERAL (
    SELECT member.place, e.id, e.from_entity, e.from_key, e.relation_type, e.to_entity, e.to_key,
           e.fact_id AS source_fact_id, fact.content AS fact, fact.confidence,
           (SELECT * FROM stash.shown_status(c.namespace_id, e.fact_id, r.status)) AS status,
           r.created_at, member.place > c.relationships - c.bridges AS bridge
    FROM unnest(c.central) WITH ORDINALITY AS member (id, place), LATERAL (
        SELECT status, created_at FROM stash.live
        WHERE (namespace_id, id) = (c.namespace_id, member.id) AND status IN ('current', 'disputed')
        OFFSET 0
    ) r, LATERAL (
        SELECT * FROM stash.relationships
        WHERE (namespace_id, id) = (c.namespace_id, member.id) OFFSET 0
    ) e, LATERAL (
        SELECT content, confidence FROM stash.records
        WHERE (namespace_id, id) = (c.namespace_id, e.fact_id) OFFSET 0
    ) fact
    ORDER BY member.place LIMIT :limit
) found
ORDER BY wanted.place, found.place;
