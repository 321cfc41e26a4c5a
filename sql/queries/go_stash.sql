-- Read from a Go Stash database, in one read-only transaction. Ids are per table there.

-- name: namespaces
SELECT id, slug, coalesce(name, '') AS name, coalesce(description, '') AS description,
       c.focus, c.expires_at
FROM public.namespaces n
LEFT JOIN public.contexts c ON c.namespace_id = n.id AND c.expires_at > now()
ORDER BY id;

-- name: episodes
SELECT id, content, created_at, occurred_at, id > coalesce((
    SELECT max(last_episode_id) FROM public.consolidation_progress WHERE namespace_id = e.namespace_id
), 0) AS waiting
FROM public.episodes e
WHERE namespace_id = ANY (:namespace_ids::bigint[]) AND deleted_at IS NULL
ORDER BY id;

-- name: facts
SELECT f.id, f.content, f.created_at, f.confidence, f.entity, f.property, f.value,
       coalesce(f.valid_from, f.created_at) AS occurred_at, f.valid_until, replaced.successor_id,
       said.episode_ids, said.times,
       count(*) FILTER (WHERE f.valid_until IS NULL) OVER (PARTITION BY f.entity, f.property) > 1
           AND f.property <> '' AS has_many_values
FROM public.facts f
LEFT JOIN (
    SELECT s.fact_id, array_agg(e.id) AS episode_ids, array_agg(e.occurred_at) AS times
    FROM public.fact_sources s JOIN public.episodes e ON e.id = s.episode_id
    WHERE e.namespace_id = ANY (:namespace_ids::bigint[])
    GROUP BY s.fact_id
) said ON said.fact_id = f.id
LEFT JOIN (
    SELECT old_fact_id, max(new_fact_id) AS successor_id FROM public.contradictions
    WHERE resolved GROUP BY old_fact_id
) replaced ON replaced.old_fact_id = f.id AND f.valid_until IS NOT NULL
WHERE f.namespace_id = ANY (:namespace_ids::bigint[]) AND f.deleted_at IS NULL
ORDER BY f.id;

-- name: relationships
SELECT r.id, concat_ws(' ', from_entity, relation_type, to_entity) AS content, r.created_at,
       r.confidence, from_entity, relation_type, to_entity, source_fact_id,
       f.valid_until IS NOT NULL AS ended
FROM public.relationships r
LEFT JOIN public.facts f ON f.id = r.source_fact_id
WHERE r.namespace_id = ANY (:namespace_ids::bigint[]) AND r.deleted_at IS NULL
ORDER BY r.id;

-- name: contradictions
SELECT c.id, '' AS content, c.created_at,
       old_fact_id, new_fact_id, resolved, resolution, resolved_at,
       EXISTS (
           SELECT FROM public.facts WHERE id = old_fact_id AND valid_until IS NOT NULL
       ) AS ended
FROM public.contradictions c
WHERE (SELECT namespace_id FROM public.facts WHERE id = old_fact_id) = ANY (:namespace_ids::bigint[])
ORDER BY c.id;

-- name: causal_links
-- A link lives with its facts here, whichever namespace it was filed under.
SELECT id, '' AS content, created_at, confidence, cause_fact_id, effect_fact_id
FROM public.causal_links
WHERE (SELECT namespace_id FROM public.facts WHERE id = cause_fact_id) = ANY (:namespace_ids::bigint[])
  AND deleted_at IS NULL
ORDER BY id;

-- name: patterns
SELECT id, content, created_at, confidence, source_fact_ids
FROM public.patterns
WHERE namespace_id = ANY (:namespace_ids::bigint[]) AND deleted_at IS NULL
ORDER BY id;

-- name: hypotheses
SELECT id, content, created_at, confidence, status, verification_plan, confirmed_fact_id,
       rejection_reason, source_fact_ids
FROM public.hypotheses
WHERE namespace_id = ANY (:namespace_ids::bigint[]) AND deleted_at IS NULL
ORDER BY id;

-- name: goals
SELECT id, content, created_at, status, parent_id, priority, coalesce(notes, '') AS notes,
       coalesce(completed_at, abandoned_at) AS closed_at
FROM public.goals
WHERE namespace_id = ANY (:namespace_ids::bigint[]) AND deleted_at IS NULL
ORDER BY id;

-- name: failures
SELECT id, content, created_at, goal_id, reason, lesson
FROM public.failures
WHERE namespace_id = ANY (:namespace_ids::bigint[]) AND deleted_at IS NULL
ORDER BY id;
