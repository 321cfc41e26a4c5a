-- name: revision
SELECT version_num FROM stash.alembic_version;

-- name: has_functions
SELECT EXISTS (
    SELECT FROM pg_proc
    WHERE pronamespace = 'stash'::regnamespace AND obj_description(oid, 'pg_proc') = :version
);

-- name: server
SELECT
    current_setting('server_version_num')::int / 10000 AS major,
    current_setting('server_encoding') AS encoding,
    (SELECT extversion FROM pg_extension WHERE extname = 'vector') AS pgvector,
    (SELECT default_version FROM pg_available_extensions WHERE name = 'vector')
        AS pgvector_available;

-- name: health
SELECT
    split_part(current_setting('server_version'), ' ', 1) AS version,
    pg_size_pretty(pg_database_size(current_database())) AS size,
    ARRAY(
        SELECT name FROM unnest('{fsync, synchronous_commit, autovacuum}'::text[]) AS name
        WHERE current_setting(name) = 'off'
    ) AS switched_off;
