-- A statement of one episode outdates a statement of an earlier one. The record cites both
-- episodes, each with its statement as the quote, and occurred when the newer one did.
--
-- `domain/updates.py` has its statuses. If its origin is 'asserted' it is a caller's decision.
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

-- Whether two quotes from one episode are of the same statement.
CREATE FUNCTION stash.overlap(one text, other text) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN one <> '' AND other <> '' AND (strpos(one, other) > 0 OR strpos(other, one) > 0);

-- The facts that a statement of an episode gave.
CREATE FUNCTION stash.facts_of(home bigint, episode bigint, said text) RETURNS SETOF bigint
LANGUAGE sql STABLE AS $$
    SELECT s.record_id FROM stash.sources s
    WHERE (s.namespace_id, s.source_id) = (home, episode) AND stash.overlap(s.quote, said)
      AND (SELECT true FROM stash.facts WHERE (namespace_id, id) = (home, s.record_id))
$$;

-- When something that occurs at this time begins to count. Clocks and time zones differ by a day.
CREATE FUNCTION stash.begins(at timestamptz) RETURNS timestamptz LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN at > now() + interval '1 day' THEN at ELSE now() END;

-- The updates of which neither statement is forgotten, and whose newer episode is not corrected.
-- One that lies in the future has no effect yet, and a ruling on its facts overrides it.
CREATE VIEW stash.live_updates AS
SELECT u.id, u.namespace_id, u.old_id, u.new_id, u.fact_id,
       CASE WHEN stash.begins(r.occurred_at) > now() THEN 'nominated'
            WHEN r.status IN ('possible', 'confirmed') AND EXISTS (
                SELECT FROM stash.facts_of(u.namespace_id, u.old_id, old.quote) AS fact (id),
                            stash.contradictions_of(u.namespace_id, fact.id) c
                WHERE c.old_id = fact.id AND c.resolution <> 'new_value_correct' AND NOT c.forgotten
                  AND c.decided_at > CASE WHEN r.origin = 'asserted' THEN r.created_at ELSE 'epoch' END
                  AND c.new_id IN (SELECT stash.facts_of(u.namespace_id, u.new_id, new.quote))
            ) THEN 'dismissed'
            ELSE r.status END AS status,
       r.origin, r.confidence, r.occurred_at, r.created_at,
       old.quote AS old_quote, new.quote AS new_quote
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

-- The episode that may outdate a fact: one that the judge set against the latest word for it.
CREATE FUNCTION stash.outdated_by(home bigint, fact bigint) RETURNS bigint
LANGUAGE sql STABLE AS $$
    SELECT u.new_id
    FROM (
        SELECT source_id, quote FROM stash.sources
        WHERE (namespace_id, record_id) = (home, fact) ORDER BY source_id DESC LIMIT 3
    ) s, LATERAL (
        SELECT * FROM stash.live_updates WHERE (namespace_id, old_id) = (home, s.source_id) OFFSET 0
    ) u
    WHERE u.status = 'possible' AND stash.overlap(u.old_quote, s.quote) AND NOT EXISTS (
        SELECT FROM stash.evidence v
        WHERE (v.namespace_id, v.fact_id) = (home, fact) AND v.changed IN (false, true)
          AND v.at > u.occurred_at
    )
    ORDER BY u.occurred_at DESC, u.new_id DESC LIMIT 1
$$;

CREATE OR REPLACE VIEW stash.live_facts AS
SELECT r.id, r.namespace, r.namespace_id, r.content, f.entity, f.property, f.value, f.negated,
       r.confidence,
       CASE WHEN doubt.episode_id IS NULL THEN r.status ELSE 'possibly_outdated' END AS status,
       r.occurred_at AS valid_from, r.valid_until, r.superseded_by,
       ARRAY(
           SELECT id FROM (
               SELECT episode.id FROM stash.sources s
               JOIN stash.live episode ON (episode.namespace_id, episode.id) = (s.namespace_id, s.source_id)
               WHERE (s.namespace_id, s.record_id) = (r.namespace_id, r.id)
                 AND s.withheld_for IS NULL AND (episode.status = 'current' OR r.status = 'superseded')
               ORDER BY s.source_id DESC LIMIT 100
           ) newest ORDER BY id
       ) AS episode_ids,
       f.strain, stash.coherence(f.strain) AS coherence, r.created_at,
       doubt.episode_id AS outdated_by
FROM stash.live r
JOIN stash.facts f USING (namespace_id, id)
CROSS JOIN LATERAL (
    SELECT CASE WHEN r.status = 'current' THEN stash.outdated_by(r.namespace_id, r.id) END OFFSET 0
) doubt (episode_id);
