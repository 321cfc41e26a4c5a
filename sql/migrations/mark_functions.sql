-- Runs after sql/functions is applied. Each PL/pgSQL function gets one plan for all calls, and one
-- that reads no table whole. Functions in plain SQL get no settings, so that they can be inlined.
DO $$
DECLARE
    signature regprocedure;
    is_procedural boolean;
BEGIN
    FOR signature, is_procedural IN
        SELECT p.oid, l.lanname = 'plpgsql' FROM pg_proc p JOIN pg_language l ON l.oid = p.prolang
        WHERE p.pronamespace = 'stash'::regnamespace
          AND p.proname = ANY (string_to_array(current_setting('stash.names'), ','))
    LOOP
        EXECUTE format('COMMENT ON FUNCTION %s IS %L', signature, current_setting('stash.version'));
        IF is_procedural THEN
            EXECUTE format(
                'ALTER FUNCTION %s SET plan_cache_mode = force_generic_plan '
                'SET enable_seqscan = off SET jit = off SET search_path FROM CURRENT', signature);
        END IF;
    END LOOP;
END $$;
