-- name: add
INSERT INTO stash.queue (namespace_id, id, due_at)
SELECT namespace_id, id, stash.begins(occurred_at) FROM stash.records
WHERE namespace_id = :namespace_id AND id = ANY (:ids)
ON CONFLICT DO NOTHING;

-- name: has_work
SELECT EXISTS (SELECT FROM stash.queue WHERE namespace_id = :namespace_id AND due_at <= now());

-- name: announce
-- An episode that another stage gave up on is queued again when it is requeued.
WITH taken AS (
    DELETE FROM stash.queue
    WHERE namespace_id = :namespace_id AND id = ANY (ARRAY(
        SELECT id FROM stash.queue WHERE namespace_id = :namespace_id AND due_at <= now()
        ORDER BY id DESC LIMIT :limit
    ))
    RETURNING id
)
INSERT INTO stash.arrivals (namespace_id, record_id, kind, event)
SELECT :namespace_id, id, 'episode', 'queued' FROM taken
WHERE NOT EXISTS (
    SELECT FROM stash.retries
    WHERE namespace_id = :namespace_id AND record_id = taken.id AND parked_at IS NOT NULL
)
ORDER BY id DESC;

-- name: put_off
UPDATE stash.queue SET due_at = now() + :pause::interval
WHERE namespace_id = :namespace_id AND due_at <= now();

-- name: length
SELECT count(*) FROM stash.queue WHERE namespace_id = ANY (:namespace_ids);
