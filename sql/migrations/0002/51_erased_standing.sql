-- A purge or a rollback leaves nothing to look up, so the log names a statement with the same words.
-- The worker then sees that this one is no longer repeated.
CREATE FUNCTION stash.announce_lost_standing() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO stash.arrivals (namespace_id, record_id, kind, event)
    SELECT namespace_id, id, kind, 'changed' FROM stash.records
    WHERE namespace_id = OLD.namespace_id AND kind = 'standing' AND forgotten_at IS NULL
      AND hashtext(lower(content)) = hashtext(lower(OLD.content))
    LIMIT 1;
    RETURN NULL;
END $$;

CREATE TRIGGER announce_lost_standing AFTER DELETE ON stash.records
FOR EACH ROW WHEN (OLD.kind = 'standing') EXECUTE FUNCTION stash.announce_lost_standing();
