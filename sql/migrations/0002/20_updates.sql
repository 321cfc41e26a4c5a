-- A statement of one episode outdates a statement of an earlier one. The record cites both
-- episodes, each with its statement as the quote, and occurred when the newer one did.
--
-- Its status is 'nominated' until a judge has read it, and then 'possible', 'confirmed' or
-- 'dismissed'. If its origin is 'asserted' it is a caller's decision, which no judge overturns.
CREATE TABLE stash.updates (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    old_id bigint NOT NULL,
    new_id bigint NOT NULL,
    -- Set if it outdates only this one of the facts that the older statement gave.
    fact_id bigint,
    PRIMARY KEY (namespace_id, id),
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE INDEX updates_by_old ON stash.updates (namespace_id, old_id) WHERE old_id IS NOT NULL;
CREATE INDEX updates_by_new ON stash.updates (namespace_id, new_id) WHERE new_id IS NOT NULL;

-- The updates of which neither statement is forgotten, and whose newer episode is not corrected.
CREATE VIEW stash.live_updates AS
SELECT u.id, u.namespace_id, u.old_id, u.new_id, u.fact_id, r.status, r.origin, r.confidence,
       r.occurred_at, r.created_at, old.quote AS old_quote, new.quote AS new_quote
FROM stash.updates u, LATERAL (
    SELECT * FROM stash.live WHERE (namespace_id, id) = (u.namespace_id, u.id) OFFSET 0
) r, LATERAL (
    SELECT quote FROM stash.sources
    WHERE (namespace_id, record_id, source_id) = (u.namespace_id, u.id, u.old_id)
      AND withheld_for IS NULL
    OFFSET 0
) old, LATERAL (
    SELECT quote FROM stash.testimony
    WHERE (namespace_id, record_id, episode_id) = (u.namespace_id, u.id, u.new_id) OFFSET 0
) new;

-- Whether two quotes from one episode are of the same statement.
CREATE FUNCTION stash.overlap(one text, other text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN one <> '' AND other <> '' AND (strpos(one, other) > 0 OR strpos(other, one) > 0);

-- The statements of an episode that no longer hold, or may not: those that an update names, and
-- those whose facts were superseded. The successor is an episode, a fact, or null.
CREATE FUNCTION stash.outdated_in(home bigint, episode bigint)
RETURNS TABLE (quote text, successor_id bigint, successor_quote text, certain boolean,
               since timestamptz)
LANGUAGE sql STABLE AS $$
    SELECT u.old_quote, u.new_id, u.new_quote, u.status = 'confirmed', u.occurred_at
    FROM stash.live_updates u
    WHERE (u.namespace_id, u.old_id) = (home, episode) AND u.status IN ('possible', 'confirmed')
      AND u.fact_id IS NULL
    UNION ALL
    SELECT s.quote, fact.superseded_by, NULL, true, fact.valid_until
    FROM stash.sources s, LATERAL (
        SELECT * FROM stash.live WHERE (namespace_id, id) = (home, s.record_id) OFFSET 0
    ) fact
    WHERE (s.namespace_id, s.source_id) = (home, episode) AND s.withheld_for IS NULL
      AND s.quote <> '' AND fact.kind = 'fact' AND fact.status = 'superseded'
$$;
