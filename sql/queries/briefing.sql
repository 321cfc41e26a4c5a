-- name: focus
SELECT focus FROM stash.contexts
WHERE namespace_id = ANY (:namespace_ids) AND expires_at > now()
ORDER BY updated_at DESC
LIMIT :limit;

-- name: key_facts
-- The surest of the newest facts that nothing has outdated. Each namespace is read by its index.
SELECT r.id, r.namespace_id, said.episode_id, left(r.content, 2000) AS content, r.status,
       r.occurred_at
FROM (
    SELECT newest.*
    FROM unnest(:namespace_ids::bigint[]) AS covered (id), LATERAL (
        SELECT namespace_id, id, occurred_at, confidence FROM stash.live
        WHERE namespace_id = covered.id AND kind = 'fact' AND status IN ('current', 'disputed')
          -- A cause that was only named, such as "the operating cost", says nothing by itself.
          AND (SELECT property FROM stash.facts f
               WHERE (f.namespace_id, f.id) = (live.namespace_id, live.id))
              IS DISTINCT FROM :mentioned
        ORDER BY occurred_at DESC, id DESC
        LIMIT greatest(:among / greatest(cardinality(:namespace_ids::bigint[]), 1), 5)
    ) AS newest
    ORDER BY round(confidence::numeric, 1) DESC, occurred_at DESC, id DESC
    LIMIT :limit
) AS chosen, LATERAL (
    SELECT * FROM stash.live WHERE namespace_id = chosen.namespace_id AND id = chosen.id OFFSET 0
) AS r
LEFT JOIN LATERAL (
    SELECT episode_id, quote FROM stash.testimony
    WHERE (namespace_id, record_id) = (r.namespace_id, r.id)
    ORDER BY occurred_at DESC, episode_id DESC LIMIT 1
) AS said ON true
WHERE NOT EXISTS (
    SELECT FROM stash.live_updates u
    WHERE (u.namespace_id, u.old_id) = (r.namespace_id, said.episode_id)
      AND u.status IN ('possible', 'confirmed')
      AND coalesce(u.fact_id = r.id, stash.overlap(u.old_quote, said.quote))
    OFFSET 0
)
ORDER BY round(r.confidence::numeric, 1) DESC, r.occurred_at DESC, r.id DESC;

-- name: latest
-- The newest episodes outside a session, newest first, without tool calls and their results.
SELECT newest.*
FROM unnest(:namespace_ids::bigint[]) AS covered (id), LATERAL (
    SELECT r.id, r.namespace_id, left(r.content, 2000) AS content, r.occurred_at,
           e.speaker, e.role, e.session
    FROM (
        SELECT * FROM stash.live
        WHERE namespace_id = covered.id AND kind = 'episode' AND status = 'current'
          AND occurred_at <= now()
        ORDER BY occurred_at DESC, id DESC
        LIMIT greatest(:among / greatest(cardinality(:namespace_ids::bigint[]), 1), 5)
    ) AS r, LATERAL (
        SELECT * FROM stash.episodes WHERE (namespace_id, id) = (r.namespace_id, r.id) OFFSET 0
    ) AS e
    WHERE (e.session = :session) IS NOT TRUE AND e.role IS DISTINCT FROM 'tool'
      AND (e.role = 'assistant' AND r.content ~ '^Called \S+ with ') IS NOT TRUE
    ORDER BY r.occurred_at DESC, r.id DESC
    LIMIT :limit
) AS newest
ORDER BY newest.occurred_at DESC, newest.id DESC
LIMIT :limit;
