-- Runs before any revision, in the same transaction.

-- Processes that start together migrate one after the other. The key spells "stash".
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
SET LOCAL statement_timeout = 0;
SET LOCAL lock_timeout = 0;
SELECT pg_advisory_xact_lock(495891166056);

-- IF NOT EXISTS would ask for the right to create even where an administrator has done it.
-- The extension comes first, or a role named stash would put it in Stash's schema.
DO $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'vector') THEN
        CREATE EXTENSION vector;
    END IF;
    IF to_regnamespace('stash') IS NULL THEN
        CREATE SCHEMA stash;
    END IF;
END $$;

-- Revisions name pgvector's types and operators without their schema, which may be any.
SELECT set_config('search_path', extnamespace::regnamespace::text, true)
FROM pg_extension WHERE extname = 'vector';
