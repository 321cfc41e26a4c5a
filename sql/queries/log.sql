-- name: entries
SELECT l.position, l.record_id, l.kind, l.event,
       coalesce((
           SELECT octet_length(r.content) FROM stash.records r
           WHERE r.namespace_id = :namespace_id AND r.id = l.record_id
       ), 0) AS size
FROM stash.log l
WHERE l.namespace_id = :namespace_id
ORDER BY l.position;

-- name: checkpoints
SELECT stage, position FROM stash.checkpoints WHERE namespace_id = :namespace_id;

-- name: admit
WITH moved AS (
    DELETE FROM stash.arrivals
    WHERE namespace_id = :namespace_id AND is_episode = :episodes AND arrival = ANY (ARRAY(
        SELECT arrival FROM stash.arrivals
        WHERE namespace_id = :namespace_id AND is_episode = :episodes
        ORDER BY arrival LIMIT :limit
    ))
    RETURNING *
), numbered AS (
    UPDATE stash.leases SET last_position = last_position + (SELECT count(*) FROM moved)
    WHERE namespace_id = :namespace_id AND EXISTS (SELECT FROM moved)
    RETURNING last_position
), logged AS (
    INSERT INTO stash.log (namespace_id, position, record_id, at, kind, event)
    SELECT namespace_id, last_position + 1 - row_number() OVER (ORDER BY arrival DESC),
           record_id, at, kind, event
    FROM moved, numbered
)
SELECT count(*) FROM moved;

-- name: trim
DELETE FROM stash.log WHERE namespace_id = :namespace_id AND (kind = 'episode') = :episodes;

-- name: advance
INSERT INTO stash.checkpoints (namespace_id, stage, position) VALUES (:namespace_id, :stage, :position)
ON CONFLICT (namespace_id, stage) DO UPDATE SET position = excluded.position;

-- name: retries
SELECT t.stage, t.record_id, t.tries, t.redo, octet_length(r.content) AS size
FROM stash.retries t
JOIN stash.records r USING (namespace_id)
WHERE t.namespace_id = :namespace_id AND r.id = t.record_id AND t.parked_at IS NULL
  AND r.forgotten_at IS NULL AND (r.expires_at IS NULL OR r.expires_at > now())
  AND (r.kind, r.status) <> ('episode', 'superseded')
ORDER BY t.tries, t.record_id
LIMIT :limit;

-- name: clear_retries
DELETE FROM stash.retries
WHERE namespace_id = :namespace_id AND stage = :stage AND record_id = ANY (:ids);

-- name: add_retries
INSERT INTO stash.retries (namespace_id, record_id, stage, tries, redo, error, parked_at)
SELECT r.namespace_id, r.id, :stage, later.tries, later.redo, later.error,
       CASE WHEN later.tries >= :most_tries THEN now() END
FROM unnest(:ids::bigint[], :tries::int[], :redos::bool[], :errors::text[])
     AS later (id, tries, redo, error)
JOIN stash.records r ON r.namespace_id = :namespace_id AND r.id = later.id;
