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

-- name: previews
-- A fact is ruled out if it never held, or if a person decided a clash against it.
SELECT r.id, r.kind AS type, (SELECT content FROM stash.mentions(r.namespace_id, ARRAY[r.id], :characters)),
       CASE WHEN r.kind = 'fact' AND r.status = 'superseded' AND (
           r.valid_until <= r.occurred_at OR EXISTS (
               SELECT FROM stash.contradictions_of(r.namespace_id, r.id) c
               JOIN stash.contradictions made ON (made.namespace_id, made.id) = (r.namespace_id, c.id)
               WHERE c.decided_at IS NOT NULL AND NOT c.forgotten AND made.method = 'clash'
                 AND c.old_id = r.id AND c.resolution = 'new_value_correct'
           )
       ) THEN 'ruled_out'
       WHEN r.kind = 'fact' THEN (SELECT * FROM stash.shown_status(r.namespace_id, r.id, r.status))
       ELSE r.status END AS status,
       (
           SELECT coalesce(jsonb_agg(sentence), '[]') FROM (
               SELECT left(quote, :characters / 2) AS text,
                      CASE WHEN bool_or(certain) THEN 'superseded' ELSE 'possibly_outdated' END AS status
               FROM stash.outdated_in(r.namespace_id, r.id)
               WHERE r.kind = 'episode' AND r.status = 'current'
               GROUP BY quote ORDER BY quote LIMIT 3
           ) sentence
       ) AS outdated,
       said.id AS episode_id, coalesce(said.occurred_at, r.occurred_at) AS said_at,
       coalesce(said.speaker, said.role, said.source) AS said_by,
       left(said.quote, :characters) AS quote,
       (
           SELECT count(*) FROM stash.causal_links c
           WHERE (namespace_id, effect_id) = (r.namespace_id, r.id)
             AND EXISTS (SELECT FROM stash.live WHERE (namespace_id, id) = (c.namespace_id, c.id) OFFSET 0)
       ) AS causes,
       (
           SELECT count(*) FROM stash.causal_links c
           WHERE (namespace_id, cause_id) = (r.namespace_id, r.id)
             AND EXISTS (SELECT FROM stash.live WHERE (namespace_id, id) = (c.namespace_id, c.id) OFFSET 0)
       ) AS effects
FROM unnest(:ids::bigint[]) AS wanted (id)
CROSS JOIN LATERAL (SELECT * FROM stash.live WHERE id = wanted.id OFFSET 0) r
LEFT JOIN LATERAL (
    SELECT e.*, cited.quote, episode.occurred_at
    FROM (
        SELECT r.id, NULL AS quote
        UNION ALL (
            SELECT episode_id, nullif(quote, '') FROM stash.testimony
            WHERE (namespace_id, record_id) = (r.namespace_id, r.id) ORDER BY episode_id DESC LIMIT 1
        )
    ) cited
    JOIN stash.episodes e ON (e.namespace_id, e.id) = (r.namespace_id, cited.id)
    JOIN stash.records episode ON (episode.namespace_id, episode.id) = (r.namespace_id, cited.id)
    LIMIT 1
) said ON true
WHERE r.namespace_id = ANY (:namespace_ids);
