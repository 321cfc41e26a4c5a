-- name: add
WITH added AS (
    INSERT INTO stash.records
        (namespace_id, kind, content, status, confidence, occurred_at, expires_at, origin)
    SELECT :namespace_id, kind, content, status, confidence, coalesce(occurred_at, now()),
           expires_at, origin
    FROM unnest(:kinds::text[], :contents::text[], :statuses::text[], :confidences::float8[],
                :occurred::timestamptz[], :expiries::timestamptz[], :origins::text[])
         AS new (kind, content, status, confidence, occurred_at, expires_at, origin)
    RETURNING namespace_id, id, confidence
), noted AS (
    INSERT INTO stash.history (namespace_id, record_id, confidence, change, actor, operation)
    SELECT namespace_id, id, confidence, 'created', :actor, :operation FROM added
)
SELECT array_agg(id ORDER BY id) FROM added;

-- name: cite
-- A record that needs all of its sources expires with the first of them.
WITH cited AS (
    INSERT INTO stash.sources (namespace_id, record_id, source_id, quote, start)
    SELECT :namespace_id, *
    FROM unnest(:record_ids::bigint[], :source_ids::bigint[], :quotes::text[], :starts::int[])
    ON CONFLICT DO NOTHING
    RETURNING record_id, (
        SELECT expires_at FROM stash.records WHERE namespace_id = :namespace_id AND id = source_id
    )
), earliest AS (
    SELECT record_id, min(expires_at) AS expires_at
    FROM cited WHERE expires_at IS NOT NULL GROUP BY record_id
)
UPDATE stash.records r SET expires_at = least(r.expires_at, earliest.expires_at)
FROM earliest
WHERE r.namespace_id = :namespace_id AND r.id = earliest.record_id
  AND r.id = ANY (ARRAY(SELECT record_id FROM earliest)) AND r.kind NOT IN ('fact', 'claim');

-- name: note
INSERT INTO stash.history
    (namespace_id, record_id, related_id, confidence, change, actor, operation)
SELECT :namespace_id, noted.id, :related_id,
       (SELECT confidence FROM stash.records WHERE namespace_id = :namespace_id AND id = noted.id),
       :change, :actor, :operation
FROM unnest(:ids::bigint[]) AS noted (id);

-- name: set_status
UPDATE stash.records SET status = :status WHERE namespace_id = :namespace_id AND id = ANY (:ids);

-- name: lock
-- A transaction's lock, because a session's does not pass through a pooler.
SELECT pg_advisory_xact_lock(hashtextextended('stash namespace', :namespace_id));

-- name: find
SELECT * FROM stash.live WHERE id = :id;

-- name: load
SELECT * FROM stash.live WHERE namespace_id = :namespace_id AND id = ANY (:ids) ORDER BY id;
