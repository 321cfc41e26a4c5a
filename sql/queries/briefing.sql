-- name: focus
SELECT focus FROM stash.contexts
WHERE namespace_id = ANY (:namespace_ids) AND expires_at > now()
ORDER BY updated_at DESC
LIMIT :limit;

-- name: newest
-- The surest of the newest records of a kind. Each namespace is read by its index.
SELECT r.kind AS type, r.id, left(r.content, 2000) AS content, r.status, r.occurred_at,
       e.speaker, e.role
FROM (
    SELECT newest.*
    FROM unnest(:namespace_ids::bigint[]) AS covered (id), LATERAL (
        SELECT namespace_id, id, occurred_at, confidence FROM stash.live
        WHERE namespace_id = covered.id AND kind = :kind AND status IN ('current', 'disputed')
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
    SELECT * FROM stash.episodes WHERE namespace_id = r.namespace_id AND id = r.id OFFSET 0
) AS e ON true
-- An episode that gave a fact is left to that fact, which says whether it still holds.
WHERE r.kind <> 'episode' OR NOT EXISTS (
    SELECT FROM stash.sources s
    JOIN stash.facts f ON (f.namespace_id, f.id) = (s.namespace_id, s.record_id)
    WHERE s.namespace_id = r.namespace_id AND s.source_id = r.id
    OFFSET 0
)
ORDER BY round(r.confidence::numeric, 1) DESC, r.occurred_at DESC, r.id DESC;
