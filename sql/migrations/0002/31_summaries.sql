-- A summary stops being current as soon as something in its episodes does. The worker rewrites it.
CREATE FUNCTION stash.outdate_summaries(home bigint, episodes bigint[]) RETURNS void
LANGUAGE sql AS $$
    UPDATE stash.records SET status = 'superseded'
    WHERE namespace_id = home AND (kind, status) = ('summary', 'current') AND id = ANY (ARRAY(
        SELECT record_id FROM stash.sources WHERE namespace_id = home AND source_id = ANY (episodes)
    ))
$$;

-- The episodes whose text a record outdates by being superseded or, as an update, confirmed.
CREATE FUNCTION stash.episodes_affected(home bigint, record bigint, kind text) RETURNS bigint[]
LANGUAGE sql STABLE AS $$
    SELECT CASE kind
        WHEN 'episode' THEN ARRAY[record]
        WHEN 'update' THEN ARRAY(
            SELECT old_id FROM stash.updates WHERE (namespace_id, id) = (home, record))
        ELSE ARRAY(
            SELECT source_id FROM stash.sources WHERE (namespace_id, record_id) = (home, record))
    END
$$;

CREATE FUNCTION stash.on_outdated() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM stash.outdate_summaries(
        NEW.namespace_id, stash.episodes_affected(NEW.namespace_id, NEW.id, NEW.kind));
    RETURN NULL;
END $$;

CREATE TRIGGER outdate_summaries AFTER UPDATE OF status ON stash.records
FOR EACH ROW WHEN (
    NEW.status <> OLD.status AND (NEW.kind, NEW.status)
    IN (('fact', 'superseded'), ('episode', 'superseded'), ('update', 'confirmed'))
) EXECUTE FUNCTION stash.on_outdated();

-- An update that is stored as confirmed has its old_id only when this row is there. One that a
-- pack brings is older than its transaction, and so are the summaries that reflect it.
CREATE FUNCTION stash.on_update_added() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM stash.outdate_summaries(NEW.namespace_id, ARRAY[NEW.old_id]) FROM stash.records
    WHERE (namespace_id, id) = (NEW.namespace_id, NEW.id) AND status = 'confirmed'
      AND created_at = now();
    RETURN NULL;
END $$;

CREATE TRIGGER outdate_summaries AFTER INSERT ON stash.updates
FOR EACH ROW EXECUTE FUNCTION stash.on_update_added();
