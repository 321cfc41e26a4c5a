-- name: freeze
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY;

-- name: portable
-- Text that any server reads back exactly, however long the copying takes.
SELECT
    set_config('DateStyle', 'ISO', true),
    set_config('IntervalStyle', 'postgres', true),
    set_config('extra_float_digits', '3', true),
    set_config('statement_timeout', '0', true),
    set_config('idle_in_transaction_session_timeout', '0', true),
    set_config('maintenance_work_mem', '128MB', true);

-- name: tables
-- Heartbeats are left out: those workers will not be running where the backup is restored.
SELECT
    relname AS name,
    columns,
    format('COPY stash.%I (%s) TO STDOUT', relname, columns) AS copy_out,
    format('COPY stash.%I (%s) FROM STDIN', relname, columns) AS copy_in
FROM pg_class, LATERAL (
    SELECT string_agg(quote_ident(attname), ', ' ORDER BY attname) AS columns
    FROM pg_attribute
    WHERE attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
) AS stored
WHERE relnamespace = 'stash'::regnamespace AND relkind = 'r'
    AND relname NOT IN ('alembic_version', 'workers')
ORDER BY relname;

-- name: sequences
SELECT sequencename AS name, last_value
FROM pg_sequences
WHERE schemaname = 'stash' AND last_value IS NOT NULL;

-- name: set_sequence
SELECT setval(format('stash.%I', :name::text), :value);

-- name: lock
LOCK TABLE stash.namespaces, stash.records, stash.keys, stash.contexts IN EXCLUSIVE MODE;

-- name: is_used
SELECT EXISTS (SELECT FROM stash.records)
    OR EXISTS (SELECT FROM stash.keys)
    OR EXISTS (SELECT FROM stash.contexts)
    OR EXISTS (SELECT FROM stash.namespaces WHERE slug <> '/') AS used;

-- name: scaffolding
-- Rows load in any order, and fire no trigger, between each `take_down` and its `put_up`.
WITH tables AS (
    SELECT oid, oid::regclass AS name
    FROM pg_class
    WHERE relnamespace = 'stash'::regnamespace AND relkind = 'r' AND relname <> 'alembic_version'
)
SELECT
    1 AS step,
    format('ALTER TABLE %s DROP CONSTRAINT %I', name, conname) AS take_down,
    format('ALTER TABLE %s ADD CONSTRAINT %I %s', name, conname, pg_get_constraintdef(c.oid))
        AS put_up
FROM tables JOIN pg_constraint c ON conrelid = tables.oid AND contype = 'f'
UNION ALL
SELECT 2, format('TRUNCATE %s', name), format('ANALYZE %s', name) FROM tables
UNION ALL
SELECT 3, format('DROP INDEX %s', indexrelid::regclass), pg_get_indexdef(indexrelid)
FROM tables JOIN pg_index ON indrelid = tables.oid AND NOT indisunique
UNION ALL
SELECT
    4,
    format('ALTER TABLE %s DISABLE TRIGGER USER', name),
    format('ALTER TABLE %s ENABLE TRIGGER USER', name)
FROM tables
ORDER BY step;

-- name: release_leases
UPDATE stash.leases SET held_until = '-infinity';
