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
SELECT namespace_id, community_id
FROM stash.memberships
WHERE namespace_id = ANY (:namespace_ids)
GROUP BY namespace_id, community_id
ORDER BY count(*) DESC, community_id
LIMIT :limit OFFSET :offset;

-- name: of_relationships
SELECT m.id, m.namespace_id, m.community_id
FROM unnest(:namespace_ids::bigint[], :ids::bigint[]) AS edge (namespace_id, id)
CROSS JOIN LATERAL (
    SELECT * FROM stash.memberships WHERE (namespace_id, id) = (edge.namespace_id, edge.id) OFFSET 0
) m;

-- name: members
SELECT community.id AS community_id, m.bridge, found.*
FROM unnest(:namespace_ids::bigint[], :ids::bigint[]) WITH ORDINALITY
     AS community (namespace_id, id, place)
CROSS JOIN LATERAL (
    SELECT * FROM stash.memberships
    WHERE namespace_id = community.namespace_id AND community_id = community.id OFFSET 0
) m
CROSS JOIN LATERAL (
    SELECT r.*, e.from_key, e.to_key, (
        SELECT content FROM stash.records WHERE namespace_id = e.namespace_id AND id = e.fact_id
    ) AS fact
    FROM stash.live_relationships r
    JOIN stash.relationships e USING (namespace_id, id)
    WHERE r.namespace_id = m.namespace_id AND r.id = m.id AND r.status IN ('current', 'disputed')
    OFFSET 0
) found
ORDER BY community.place, found.id;
