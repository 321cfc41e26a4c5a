-- name: want
-- The schedule leaves a run that is already wanted as it is.
WITH wanted AS (
    INSERT INTO stash.leases AS lease (namespace_id, wanted_at, asked_at)
    SELECT id, now(), CASE WHEN :asked THEN now() ELSE '-infinity' END
    FROM stash.namespaces WHERE id = ANY (:namespace_ids) ORDER BY id
    ON CONFLICT (namespace_id) DO UPDATE
    SET wanted_at = greatest(excluded.wanted_at, lease.wanted_at),
        asked_at = greatest(excluded.asked_at, lease.asked_at)
    WHERE :asked OR lease.wanted_at <= lease.served_at
)
SELECT now();

-- name: claim
-- The namespace that has waited longest goes first. A lease that ran out counts as a stall.
UPDATE stash.leases
SET token = token + 1, held_until = now() + :length::interval, last_turn_at = now(),
    stalls = stalls + (held_until > '-infinity')::int
WHERE namespace_id = (
    SELECT lease.namespace_id
    FROM stash.leases lease
    WHERE lease.wanted_at > lease.served_at AND lease.held_until < now()
      AND stash.is_under(lease.namespace_id, :paths) AND lease.namespace_id <> ALL (:busy)
    ORDER BY lease.last_turn_at, lease.namespace_id
    LIMIT 1
    FOR NO KEY UPDATE SKIP LOCKED
)
RETURNING namespace_id, token, wanted_at, asked_at > served_at AS asked, stalls,
          (SELECT slug FROM stash.namespaces WHERE id = namespace_id) AS namespace;

-- name: any_wanted
SELECT EXISTS (
    SELECT FROM stash.leases WHERE wanted_at > served_at AND stash.is_under(namespace_id, :paths)
);

-- name: unserved
SELECT ARRAY(
    SELECT namespace_id FROM stash.leases
    WHERE namespace_id = ANY (:namespace_ids) AND wanted_at > served_at AND served_at < :since
);

-- name: renew
UPDATE stash.leases SET held_until = now() + :length::interval
WHERE namespace_id = :namespace_id AND token = :token
RETURNING true;

-- name: set_stalls
UPDATE stash.leases SET stalls = :stalls WHERE namespace_id = :namespace_id AND token = :token;

-- name: limit_transaction
SELECT set_config('idle_in_transaction_session_timeout', :milliseconds::bigint::text, true);

-- name: release
-- Errors add up within a run, and the next run that ends replaces them.
UPDATE stash.leases
SET token = token + 1,
    held_until = '-infinity',
    stalls = CASE WHEN :ended THEN 0 ELSE stalls END,
    served_at = CASE WHEN :ended THEN :wanted_at ELSE served_at END,
    last_run_at = CASE WHEN :ended THEN now() ELSE last_run_at END,
    errors = CASE
        WHEN errors_at >= :wanted_at THEN ARRAY(
            SELECT DISTINCT unnest(errors || :errors::text[]) ORDER BY 1 LIMIT 10)
        WHEN :ended OR cardinality(:errors) > 0 THEN :errors
        ELSE errors
    END,
    errors_at = CASE WHEN cardinality(:errors) > 0 THEN now() ELSE errors_at END
WHERE namespace_id = :namespace_id AND token = :token;

-- name: tally
INSERT INTO stash.tallies AS tally (namespace_id, name, total)
SELECT namespace_id, name, amount
FROM stash.leases, unnest(:names::text[], :amounts::float8[]) AS counted (name, amount)
WHERE namespace_id = :namespace_id
ORDER BY name
ON CONFLICT (namespace_id, name) DO UPDATE SET total = tally.total + excluded.total;

-- name: spend_call
INSERT INTO stash.daily_calls AS spent (day, calls) VALUES ((now() AT TIME ZONE 'UTC')::date, 1)
ON CONFLICT (day) DO UPDATE SET calls = spent.calls + 1 WHERE spent.calls < :cap
RETURNING true;

-- name: announce_worker
WITH long_dead AS (
    DELETE FROM stash.workers WHERE alive_until < now() - interval '1 hour' AND id <> :id
)
INSERT INTO stash.workers (id, namespaces, alive_until)
VALUES (:id, :paths, now() + :length::interval)
ON CONFLICT (id) DO UPDATE SET alive_until = excluded.alive_until;

-- name: retire_worker
UPDATE stash.workers SET alive_until = now() WHERE id = :id;

-- name: have_workers
SELECT NOT EXISTS (
    SELECT FROM unnest(:namespace_ids::bigint[]) AS wanted (id)
    WHERE NOT EXISTS (
        SELECT FROM stash.workers
        WHERE alive_until > now() AND stash.is_under(wanted.id, namespaces)
    )
);
