-- name: add
INSERT INTO stash.claims (namespace_id, id, meaning, position, gate, reason, statement)
SELECT :namespace_id, *
FROM jsonb_to_recordset(:claims) AS new (
    id bigint, meaning bigint, position integer, gate text, reason text, statement jsonb
);

-- name: of_episodes
SELECT c.id, episode.id AS episode_id, c.meaning, c.gate,
       r.forgotten_at IS NOT NULL AS forgotten
FROM unnest(:ids::bigint[]) AS episode (id)
CROSS JOIN LATERAL (
    SELECT * FROM stash.sources WHERE namespace_id = :namespace_id AND source_id = episode.id OFFSET 0
) s
CROSS JOIN LATERAL (
    SELECT * FROM stash.claims WHERE namespace_id = :namespace_id AND id = s.record_id OFFSET 0
) c
CROSS JOIN LATERAL (
    SELECT * FROM stash.records WHERE namespace_id = :namespace_id AND id = c.id OFFSET 0
) r;

-- name: pooled
-- The newest claims that say each of these things and lack only confidence.
SELECT found.*
FROM unnest(:meanings::bigint[]) AS wanted (meaning)
CROSS JOIN LATERAL (
    SELECT c.id, c.meaning, c.position, c.statement, r.origin, r.status, t.*,
           (c.statement ->> 'confidence')::float8 AS weight
    FROM stash.claims c
    JOIN stash.live r USING (namespace_id, id)
    JOIN stash.testimony t ON (t.namespace_id, t.record_id) = (c.namespace_id, c.id)
    WHERE c.namespace_id = :namespace_id AND c.meaning = wanted.meaning AND c.gate = 'confidence'
    ORDER BY c.id DESC LIMIT :limit
) found;

-- name: load
SELECT * FROM stash.live_claims WHERE namespace_id = :namespace_id AND id = ANY (:ids);

-- name: page
SELECT claim.*
FROM stash.newest(:namespace_ids, 'claim', ARRAY['held'], :limit, :offset) page
CROSS JOIN LATERAL (
    SELECT * FROM stash.live_claims WHERE namespace_id = page.namespace_id AND id = page.id OFFSET 0
) claim
ORDER BY page.occurred_at DESC, page.id DESC;
