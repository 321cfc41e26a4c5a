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
    -- Set until the backlog is drained or the run fails, so a dead worker's work stays wanted.
    wanted_at timestamptz,
    last_turn_at timestamptz NOT NULL DEFAULT '-infinity',
    last_position bigint NOT NULL DEFAULT 0,
    last_run_at timestamptz,
    decayed_at timestamptz,
    last_error_at timestamptz,
    last_error text
) WITH (fillfactor = 50);

CREATE INDEX leases_wanted ON stash.leases (namespace_id) WHERE wanted_at IS NOT NULL;

-- The round under way, numbered by the lease holder alone. It is emptied when every stage is through.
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
