-- name: with_work
SELECT ARRAY(
    SELECT id FROM unnest(:namespace_ids::bigint[]) AS covered (id)
    WHERE EXISTS (SELECT FROM stash.arrivals WHERE namespace_id = covered.id)
       OR EXISTS (SELECT FROM stash.log WHERE namespace_id = covered.id)
       OR EXISTS (SELECT FROM stash.queue WHERE namespace_id = covered.id AND due_at <= now())
       OR EXISTS (
           SELECT FROM stash.open_sessions
           WHERE namespace_id = covered.id AND last_at <= now() - :quiet::interval
       )
);

-- name: namespaces
-- An episode is pending until it is embedded and all that came of it is through every stage.
WITH waiting AS (
    SELECT namespace_id, record_id, at FROM stash.arrivals
    WHERE namespace_id = ANY (:namespace_ids) AND is_episode AND event IN ('added', 'redo', 'queued')
    UNION ALL
    SELECT namespace_id, id, due_at FROM stash.queue
    WHERE namespace_id = ANY (:namespace_ids) AND due_at <= now()
    UNION ALL
    SELECT namespace_id, record_id, at FROM stash.log
    WHERE namespace_id = ANY (:namespace_ids) AND kind = 'episode'
      AND event IN ('added', 'redo', 'session_ended', 'queued')
    UNION ALL
    SELECT r.namespace_id, r.id, r.created_at
    FROM (
        SELECT namespace_id, record_id FROM stash.retries
        WHERE namespace_id = ANY (:namespace_ids) AND parked_at IS NULL
        UNION
        SELECT namespace_id, record_id FROM stash.unembedded(:space)
        WHERE namespace_id = ANY (:namespace_ids)
    ) behind
    CROSS JOIN LATERAL (
        SELECT * FROM stash.live WHERE namespace_id = behind.namespace_id AND id = record_id LIMIT 1
    ) r
    WHERE r.kind = 'episode' AND r.status = 'current'
), pending AS (
    SELECT namespace_id, count(DISTINCT record_id) AS episodes, min(at) AS since
    FROM waiting GROUP BY namespace_id
), parked AS (
    SELECT t.namespace_id, count(DISTINCT t.record_id) AS records
    FROM stash.retries t
    JOIN stash.live r ON (r.namespace_id, r.id) = (t.namespace_id, t.record_id)
    WHERE t.namespace_id = ANY (:namespace_ids) AND t.parked_at IS NOT NULL
    GROUP BY t.namespace_id
)
SELECT n.id AS namespace_id, n.slug AS namespace,
       coalesce(pending.episodes, 0) AS pending,
       coalesce(extract(epoch FROM now() - pending.since), 0)::float8 AS pending_seconds,
       coalesce(parked.records, 0) AS parked,
       lease.last_run_at, lease.errors_at, coalesce(lease.errors, '{}') AS errors,
       coalesce(
           (SELECT jsonb_object_agg(name, total) FROM stash.tallies WHERE namespace_id = n.id), '{}'
       ) AS tallies
FROM stash.namespaces n
LEFT JOIN stash.leases lease ON lease.namespace_id = n.id
LEFT JOIN pending ON pending.namespace_id = n.id
LEFT JOIN parked ON parked.namespace_id = n.id
WHERE n.id = ANY (:namespace_ids)
ORDER BY n.id;

-- name: workers
SELECT count(*) FROM stash.workers WHERE alive_until > now();

-- name: calls_today
SELECT coalesce(sum(calls), 0) FROM stash.daily_calls WHERE day = (now() AT TIME ZONE 'UTC')::date;

-- name: counts
SELECT kind, status, sum(records)::bigint AS records
FROM (
    SELECT kind, status, records FROM stash.record_counts WHERE namespace_id = ANY (:namespace_ids)
    UNION ALL
    SELECT kind, status, 1 FROM stash.live
    WHERE namespace_id = ANY (:namespace_ids) AND expires_at > now()
) counted
GROUP BY kind, status
HAVING sum(records) > 0
ORDER BY kind, status;

-- name: parked
SELECT r.id, r.namespace, r.kind AS type, left(r.content, 500) AS content,
       t.stages, t.tries, t.error, t.parked_at
FROM (
    SELECT namespace_id, record_id, array_agg(stage ORDER BY parked_at) AS stages,
           max(tries) AS tries, min(error) AS error, max(parked_at) AS parked_at
    FROM stash.retries
    WHERE namespace_id = ANY (:namespace_ids) AND parked_at IS NOT NULL
    GROUP BY namespace_id, record_id
) t
JOIN stash.live r ON (r.namespace_id, r.id) = (t.namespace_id, t.record_id)
ORDER BY r.id DESC
LIMIT :limit OFFSET :offset;

-- name: with_parked
SELECT ARRAY(
    SELECT DISTINCT namespace_id FROM stash.retries
    WHERE namespace_id = ANY (:namespace_ids) AND parked_at IS NOT NULL
);

-- name: requeue
-- The arrival is for no stage: it only shows the schedule that there is work.
WITH freed AS (
    UPDATE stash.retries t SET parked_at = NULL, tries = 0
    FROM stash.live r
    WHERE t.namespace_id = :namespace_id AND t.parked_at IS NOT NULL
      AND (:id::bigint IS NULL OR t.record_id = :id)
      AND (r.namespace_id, r.id) = (t.namespace_id, t.record_id)
    RETURNING r.id, r.kind
), announced AS (
    INSERT INTO stash.arrivals (namespace_id, record_id, kind, event)
    SELECT DISTINCT :namespace_id, id, kind, 'requeued' FROM freed
), queued AS (
    INSERT INTO stash.queue (namespace_id, id)
    SELECT DISTINCT :namespace_id, id FROM freed WHERE kind = 'episode'
    ON CONFLICT DO NOTHING
)
SELECT ARRAY(SELECT DISTINCT id FROM freed ORDER BY id);

-- name: redo
WITH announced AS (
    INSERT INTO stash.arrivals (namespace_id, record_id, kind, event)
    SELECT :namespace_id, id, 'episode', 'redo'
    FROM (
        SELECT id FROM stash.live
        WHERE namespace_id = :namespace_id AND kind = 'episode' AND status = 'current'
        EXCEPT
        SELECT record_id FROM stash.arrivals
        WHERE namespace_id = :namespace_id AND is_episode AND event IN ('added', 'redo')
    ) already_read
    ORDER BY id
    RETURNING 1
)
SELECT count(*) FROM announced;

-- name: patterns
SELECT p.id, p.namespace, p.namespace_id, p.content, p.confidence, p.origin AS method,
       cited.fact_ids AS source_fact_ids, cited.sources, p.created_at
FROM (
    SELECT * FROM stash.live
    WHERE namespace_id = ANY (:namespace_ids) AND kind = 'pattern' AND status = 'current'
    ORDER BY id DESC
    LIMIT :limit OFFSET :offset
) p
CROSS JOIN LATERAL (
    SELECT coalesce(array_agg(r.id ORDER BY r.id) FILTER (WHERE r.kind = 'fact'), '{}') AS fact_ids,
           coalesce(jsonb_agg(
               jsonb_build_object('id', r.id, 'type', r.kind, 'content', left(r.content, 500))
               ORDER BY r.id
           ), '[]') AS sources
    FROM stash.sources s
    JOIN stash.live r ON (r.namespace_id, r.id) = (s.namespace_id, s.source_id)
    WHERE s.namespace_id = p.namespace_id AND s.record_id = p.id
) cited
ORDER BY p.id DESC;
