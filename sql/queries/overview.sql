-- name: sizes
-- Counting all rows and subtracting the few hidden ones lets the index answer without the table.
WITH counted AS (
    SELECT covered.id AS namespace_id, kinds.kind, (
        SELECT count(*) FROM stash.records
        WHERE namespace_id = covered.id AND kind = kinds.kind
    ) AS records
    FROM unnest(:namespace_ids::bigint[]) AS covered (id),
         (VALUES ('episode'), ('fact')) AS kinds (kind)
    UNION ALL
    SELECT namespace_id, kind, -1 FROM stash.records
    WHERE forgotten_at IS NOT NULL AND namespace_id = ANY (:namespace_ids)
)
SELECT n.slug, left(n.description, 120) AS description,
       sum(c.records) FILTER (WHERE c.kind = 'episode')::bigint AS episodes,
       sum(c.records) FILTER (WHERE c.kind = 'fact')::bigint AS facts
FROM counted c
JOIN stash.namespaces n ON n.id = c.namespace_id
GROUP BY n.id
ORDER BY n.slug;

-- name: runs
SELECT n.slug AS namespace, greatest(l.last_run_at, l.errors_at) AS at, l.errors
FROM stash.leases l
JOIN stash.namespaces n ON n.id = l.namespace_id
WHERE l.namespace_id = ANY (:namespace_ids) AND greatest(l.last_run_at, l.errors_at) IS NOT NULL
ORDER BY l.errors = '{}', at DESC, n.slug
LIMIT :limit OFFSET :offset;

-- name: goal_tree
WITH RECURSIVE ranked AS MATERIALIZED (
    SELECT r.namespace_id, r.id, g.parent_id,
           row_number() OVER (ORDER BY r.status <> 'active', g.priority DESC, r.id) AS rank
    FROM stash.goals g, LATERAL (
        SELECT * FROM stash.live WHERE (namespace_id, id) = (g.namespace_id, g.id) OFFSET 0
    ) r
    WHERE g.namespace_id = ANY (:namespace_ids)
), tree AS (
    SELECT namespace_id, id, ARRAY[rank] AS place FROM ranked WHERE parent_id IS NULL
    UNION ALL
    SELECT child.namespace_id, child.id, tree.place || child.rank
    FROM tree JOIN ranked child ON child.parent_id = tree.id
)
SELECT goal.*, cardinality(page.place) - 1 AS depth
FROM (SELECT * FROM tree ORDER BY place LIMIT :limit OFFSET :offset) page
CROSS JOIN LATERAL (
    SELECT * FROM stash.live_goals WHERE namespace_id = page.namespace_id AND id = page.id LIMIT 1
) goal
ORDER BY page.place;
