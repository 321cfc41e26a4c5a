-- Runs before sql/functions is applied. Schema 0001 once held some of them, without a comment.
DO $$
DECLARE
    signature regprocedure;
BEGIN
    FOR signature IN
        SELECT oid FROM pg_proc
        WHERE pronamespace = 'stash'::regnamespace
          AND (proname = ANY (string_to_array(current_setting('stash.names'), ','))
               OR obj_description(oid, 'pg_proc') LIKE 'functions %')
    LOOP
        EXECUTE format('DROP FUNCTION %s', signature);
    END LOOP;
END $$;
