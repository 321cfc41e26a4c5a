-- name: describe
SELECT
    pg_backend_pid() AS pid,
    current_setting('transaction_read_only')::boolean AS read_only,
    pg_jit_available() AS compiles,
    vector.nspname AS vector_schema,
    CASE WHEN vector.nspname <> ALL (current_schemas(true)) THEN
        array_to_string(
            ARRAY(
                SELECT quote_ident(name) FROM unnest(current_schemas(false) || vector.nspname) name
            ),
            ', '
        )
    END AS search_path
FROM (SELECT) AS always
LEFT JOIN pg_extension ON extname = 'vector'
LEFT JOIN pg_namespace vector ON vector.oid = extnamespace;

-- name: configure
SELECT set_config(name, setting, :local)
FROM unnest(:names::text[], :settings::text[]) AS wanted (name, setting);

-- name: backends
SELECT pid FROM pg_stat_activity;

-- name: settle
-- Returns once a cancelled statement has ended, and leaves no transaction open.
ROLLBACK;
