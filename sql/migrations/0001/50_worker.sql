-- What happened to records, in no reliable order: a lower number can commit later. The holder of
-- a namespace's lease moves these rows into the log, so a late one is simply moved later.
CREATE TABLE stash.arrivals (
    namespace_id bigint NOT NULL,
    arrival bigint GENERATED ALWAYS AS IDENTITY,
    record_id bigint NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    is_episode boolean GENERATED ALWAYS AS (kind = 'episode') STORED,
    kind text NOT NULL,
    event text NOT NULL,
    PRIMARY KEY (namespace_id, is_episode, arrival)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);

CREATE FUNCTION stash.announce_added() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO stash.arrivals (namespace_id, record_id, kind, event)
    SELECT namespace_id, id, kind, 'added' FROM added ORDER BY id;
    RETURN NULL;
END $$;

CREATE TRIGGER announce_added AFTER INSERT ON stash.records
REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION stash.announce_added();

CREATE FUNCTION stash.announce_changed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO stash.arrivals (namespace_id, record_id, kind, event)
    VALUES (NEW.namespace_id, NEW.id, NEW.kind, CASE
        WHEN NEW.forgotten_at IS NOT NULL THEN 'forgotten'
        WHEN OLD.forgotten_at IS NOT NULL THEN 'restored'
        WHEN NEW.kind <> OLD.kind THEN 'added'
        ELSE 'changed'
    END);
    RETURN NULL;
END $$;

CREATE TRIGGER announce_changed AFTER UPDATE OF forgotten_at, kind, status, content ON stash.records
FOR EACH ROW WHEN (
    (OLD.forgotten_at IS NULL, OLD.kind, OLD.status, OLD.content)
    IS DISTINCT FROM (NEW.forgotten_at IS NULL, NEW.kind, NEW.status, NEW.content)
) EXECUTE FUNCTION stash.announce_changed();

-- One row for each namespace that was ever consolidated.
CREATE TABLE stash.leases (
    namespace_id bigint PRIMARY KEY REFERENCES stash.namespaces ON DELETE CASCADE,
    -- Rises with each holder, so that an earlier one can commit nothing.
    token bigint NOT NULL DEFAULT 0,
    held_until timestamptz NOT NULL DEFAULT '-infinity',
    -- A run is wanted until one that began later has ended, so a dead worker's run stays wanted.
    wanted_at timestamptz NOT NULL,
    served_at timestamptz NOT NULL DEFAULT '-infinity',
    -- When a caller, not the schedule, last wanted one.
    asked_at timestamptz NOT NULL DEFAULT '-infinity',
    last_turn_at timestamptz NOT NULL DEFAULT '-infinity',
    last_position bigint NOT NULL DEFAULT 0,
    last_run_at timestamptz,
    errors_at timestamptz,
    errors text[] NOT NULL DEFAULT '{}'
) WITH (fillfactor = 50);

CREATE INDEX leases_wanted ON stash.leases (namespace_id) WHERE wanted_at > served_at;

-- The work under way, numbered by the lease holder alone, and trimmed as every stage gets through.
CREATE TABLE stash.log (
    namespace_id bigint NOT NULL REFERENCES stash.leases ON DELETE CASCADE,
    position bigint NOT NULL,
    record_id bigint NOT NULL,
    at timestamptz NOT NULL,
    kind text NOT NULL,
    event text NOT NULL,
    PRIMARY KEY (namespace_id, position)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);

CREATE TABLE stash.checkpoints (
    namespace_id bigint NOT NULL REFERENCES stash.leases ON DELETE CASCADE,
    stage text NOT NULL,
    position bigint NOT NULL,
    PRIMARY KEY (namespace_id, stage)
) WITH (fillfactor = 50);

-- Records behind a stage's checkpoint that it has yet to finish: they failed, or were forgotten
-- at the time and may be restored.
CREATE TABLE stash.retries (
    namespace_id bigint NOT NULL,
    record_id bigint NOT NULL,
    parked_at timestamptz,
    tries integer NOT NULL,
    redo boolean NOT NULL,
    stage text NOT NULL,
    error text,
    PRIMARY KEY (namespace_id, record_id, stage),
    FOREIGN KEY (namespace_id, record_id) REFERENCES stash.records ON DELETE CASCADE
);

-- Running totals, which `consolidate`, `stats` and the metrics all read.
CREATE TABLE stash.tallies (
    namespace_id bigint NOT NULL REFERENCES stash.leases ON DELETE CASCADE,
    name text NOT NULL,
    total double precision NOT NULL,
    PRIMARY KEY (namespace_id, name)
) WITH (fillfactor = 50);

CREATE TABLE stash.daily_calls (
    day date PRIMARY KEY,
    calls integer NOT NULL
);

CREATE TABLE stash.workers (
    id uuid PRIMARY KEY,
    namespaces text[] NOT NULL,
    alive_until timestamptz NOT NULL
);

-- Episodes that their session's summary does not reflect yet.
CREATE TABLE stash.open_sessions (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    last_at timestamptz NOT NULL,
    PRIMARY KEY (namespace_id, id),
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);

-- A long session is summarised in parts, so that a new episode costs the same however long it is.
CREATE FUNCTION stash.session_parts(namespace bigint, wanted text)
RETURNS TABLE (id bigint, part bigint) LANGUAGE sql STABLE AS $$
    SELECT id, (row_number() OVER (ORDER BY id) - 1) / 200
    FROM stash.episodes WHERE namespace_id = namespace AND session = wanted
$$;

-- What a pattern, summary or proposed hypothesis is about, as a hash. Each theme has one record.
CREATE TABLE stash.themes (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    theme bigint NOT NULL,
    PRIMARY KEY (namespace_id, id),
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE INDEX themes_by_theme ON stash.themes (namespace_id, theme);

-- Whether one namespace is at or below any of the paths, without listing all that are.
CREATE FUNCTION stash.is_under(namespace_id bigint, paths text[]) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT '/' = ANY (paths) OR EXISTS (
        SELECT FROM stash.namespaces n, unnest(paths) AS path
        WHERE n.id = namespace_id AND starts_with(n.slug || '/', path || '/')
    )
$$;

-- Facts that say the same of different entities may form a pattern.
CREATE FUNCTION stash.trait(property text, value text) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN hashtextextended(lower(property || '=' || value), 0);

CREATE INDEX facts_by_trait ON stash.facts (namespace_id, stash.trait(property, value), id);

-- A purged note leaves nothing to look up, so the log names its subject instead.
CREATE FUNCTION stash.announce_lost_note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO stash.arrivals (namespace_id, record_id, kind, event)
    VALUES (OLD.namespace_id, OLD.about_id, 'note', 'changed');
    RETURN NULL;
END $$;

CREATE TRIGGER announce_lost_note AFTER DELETE ON stash.notes
FOR EACH ROW EXECUTE FUNCTION stash.announce_lost_note();

-- Nor does a purged episode, so the summary that goes with it names one that is left.
CREATE FUNCTION stash.announce_lost_summary() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO stash.arrivals (namespace_id, record_id, kind, event)
    SELECT namespace_id, source_id, 'episode', 'changed' FROM stash.sources
    WHERE namespace_id = OLD.namespace_id AND record_id = OLD.id
    ORDER BY source_id LIMIT 1;
    RETURN OLD;
END $$;

CREATE TRIGGER announce_lost_summary BEFORE DELETE ON stash.records
FOR EACH ROW WHEN (OLD.kind = 'summary' AND OLD.forgotten_with <> OLD.id)
EXECUTE FUNCTION stash.announce_lost_summary();
