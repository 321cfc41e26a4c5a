-- A page of one kind's records. The newest of each namespace come straight from the index.
CREATE FUNCTION stash.newest(
    namespace_ids bigint[], of_kind text, statuses text[], wanted bigint, skipped bigint
) RETURNS TABLE (namespace_id bigint, id bigint, occurred_at timestamptz)
LANGUAGE sql STABLE AS $$
    SELECT newest.*
    FROM unnest(namespace_ids) AS covered (id)
    CROSS JOIN LATERAL (
        SELECT r.namespace_id, r.id, r.occurred_at FROM stash.live r
        WHERE r.namespace_id = covered.id AND r.kind = of_kind AND r.status = ANY (statuses)
        ORDER BY r.occurred_at DESC, r.id DESC LIMIT wanted + skipped
    ) newest
    ORDER BY newest.occurred_at DESC, newest.id DESC
    LIMIT wanted OFFSET skipped
$$;

-- A fact is one unbroken interval in which a statement held. Its record's occurred_at is when the
-- interval began. All but ended_at and rejected is worked out from stash.evidence.
CREATE TABLE stash.facts (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    -- The moment in the timeline at which it was superseded.
    closed_at timestamptz,
    -- When a person or an import said that it stopped holding or, if rejected, never held.
    ended_at timestamptz,
    strain double precision NOT NULL DEFAULT 0,
    rejected boolean NOT NULL DEFAULT false,
    negated boolean NOT NULL,
    entity text NOT NULL,
    entity_key text NOT NULL,
    property text NOT NULL,
    value text NOT NULL,
    PRIMARY KEY (namespace_id, id),
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE INDEX facts_by_entity ON stash.facts (namespace_id, entity_key, id)
    WHERE entity_key IS NOT NULL;
CREATE INDEX facts_by_strain ON stash.facts (namespace_id, strain, id) WHERE strain > 0;
CREATE INDEX records_by_successor ON stash.records (namespace_id, superseded_by)
    WHERE superseded_by IS NOT NULL;

CREATE FUNCTION stash.coherence(strain double precision) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN strain >= 0.5 THEN 'high_tension'
    WHEN strain >= 0.2 THEN 'needs_review'
    WHEN strain >= 0 THEN 'stable'
END;

-- Whether a fact is listed: it holds, or held at the time asked about.
CREATE FUNCTION stash.is_shown(
    status text, valid_from timestamptz, valid_until timestamptz, as_of timestamptz, history boolean
) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN valid_from <= coalesce(as_of, 'infinity')
    AND (history OR status IN ('current', 'disputed') OR valid_until > as_of);

-- A fact as callers see it. Of many sources it names the newest.
CREATE VIEW stash.live_facts AS
SELECT r.id, r.namespace, r.namespace_id, r.content, f.entity, f.property, f.value, f.negated,
       r.confidence, r.status, r.occurred_at AS valid_from, r.valid_until, r.superseded_by,
       ARRAY(
           SELECT id FROM (
               SELECT episode.id FROM stash.sources s
               JOIN stash.live episode ON (episode.namespace_id, episode.id) = (s.namespace_id, s.source_id)
               WHERE (s.namespace_id, s.record_id) = (r.namespace_id, r.id)
                 AND s.withheld_for IS NULL AND (episode.status = 'current' OR r.status = 'superseded')
               ORDER BY s.source_id DESC LIMIT 100
           ) newest ORDER BY id
       ) AS episode_ids,
       f.strain, stash.coherence(f.strain) AS coherence, r.created_at
FROM stash.live r
JOIN stash.facts f USING (namespace_id, id);

-- What one episode says for one fact.
CREATE TABLE stash.evidence (
    namespace_id bigint NOT NULL,
    fact_id bigint NOT NULL,
    episode_id bigint NOT NULL,
    -- Its place in the timeline, and among the statements of its episode.
    at timestamptz NOT NULL,
    -- When it came in a pack that may not supersede what was here.
    adopted_at timestamptz,
    weight double precision NOT NULL,
    position integer NOT NULL,
    changed boolean NOT NULL,
    -- The policy that promoted it, and the reasoner that proposed it.
    policy text NOT NULL,
    origin text NOT NULL,
    statement jsonb NOT NULL,
    PRIMARY KEY (namespace_id, fact_id, episode_id, position),
    FOREIGN KEY (namespace_id, fact_id, episode_id) REFERENCES stash.sources ON DELETE CASCADE
);

CREATE INDEX evidence_in_order
    ON stash.evidence (namespace_id, fact_id, changed, at, episode_id, position);

-- The citations that count: of an episode that is neither forgotten nor corrected. Here and in the
-- queries, OFFSET 0 keeps a lookup by key from becoming a scan when statistics are out of date.
CREATE VIEW stash.testimony AS
SELECT s.namespace_id, s.record_id, s.source_id AS episode_id, coalesce(s.quote, '') AS quote,
       said.*
FROM stash.sources s
CROSS JOIN LATERAL (
    SELECT e.session, r.occurred_at, r.created_at AS stored_at, r.expires_at
    FROM stash.live r
    JOIN stash.episodes e USING (namespace_id, id)
    WHERE (r.namespace_id, r.id) = (s.namespace_id, s.source_id) AND r.status = 'current'
    OFFSET 0
) said
WHERE s.withheld_for IS NULL;

CREATE VIEW stash.counted_evidence AS
SELECT v.*, t.quote, t.session, t.occurred_at, t.stored_at, t.expires_at
FROM stash.evidence v
CROSS JOIN LATERAL (
    SELECT * FROM stash.testimony
    WHERE (namespace_id, record_id, episode_id) = (v.namespace_id, v.fact_id, v.episode_id)
    OFFSET 0
) t;

-- The versions of a corrected episode. The newest that is not forgotten is the current one.
CREATE TABLE stash.versions (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    first_id bigint NOT NULL,
    PRIMARY KEY (namespace_id, id),
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE INDEX versions_by_first ON stash.versions (namespace_id, first_id)
    WHERE first_id IS NOT NULL;

-- Hashed keys that nominate which facts to compare. `until` is closed_at, or infinity.
CREATE TABLE stash.topics (
    namespace_id bigint NOT NULL,
    fact_id bigint NOT NULL,
    topic bigint NOT NULL,
    until timestamptz NOT NULL,
    PRIMARY KEY (namespace_id, fact_id, topic),
    FOREIGN KEY (namespace_id, fact_id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE INDEX topics_by_topic ON stash.topics (namespace_id, topic, until, fact_id)
    WHERE topic IS NOT NULL;

-- A proposal that a gate held back.
CREATE TABLE stash.claims (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    -- Equal for claims that say the same, which may together be enough for a fact.
    meaning bigint NOT NULL,
    position integer NOT NULL,
    gate text NOT NULL,
    reason text NOT NULL,
    statement jsonb NOT NULL,
    PRIMARY KEY (namespace_id, id),
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE INDEX claims_by_meaning ON stash.claims (namespace_id, meaning, id)
    WHERE meaning IS NOT NULL;

CREATE VIEW stash.live_claims AS
SELECT r.id, r.namespace, r.namespace_id, r.content, c.statement ->> 'entity' AS entity,
       c.statement ->> 'property' AS property, c.statement ->> 'value' AS value, r.confidence,
       r.status, c.gate, c.reason,
       ARRAY(
           SELECT source_id FROM stash.sources WHERE namespace_id = r.namespace_id AND record_id = r.id
       ) AS episode_ids,
       r.created_at
FROM stash.live r
JOIN stash.claims c USING (namespace_id, id);

-- A record's confidence before decay.
CREATE TABLE stash.strengths (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    strength double precision NOT NULL,
    reinforced_at timestamptz NOT NULL,
    -- The end of the last whole period applied; null once confidence will fall no further.
    decayed_at timestamptz,
    stated boolean NOT NULL,
    expired boolean NOT NULL,
    PRIMARY KEY (namespace_id, id),
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE INDEX strengths_due ON stash.strengths (namespace_id, decayed_at)
    WHERE decayed_at IS NOT NULL;

-- Its record's status is 'open' or 'resolved'. If its origin is 'asserted' it is a person's, and
-- the timeline obeys it; the others follow from the timeline.
CREATE TABLE stash.contradictions (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    old_id bigint NOT NULL,
    new_id bigint NOT NULL,
    decided_at timestamptz,
    method text NOT NULL,
    resolution text,
    PRIMARY KEY (namespace_id, id),
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE INDEX contradictions_by_old ON stash.contradictions (namespace_id, old_id)
    WHERE old_id IS NOT NULL;
CREATE INDEX contradictions_by_new ON stash.contradictions (namespace_id, new_id)
    WHERE new_id IS NOT NULL;
CREATE INDEX records_open ON stash.records (namespace_id, occurred_at, id)
    WHERE kind = 'contradiction' AND status = 'open';

-- The contradictions at either end of which a fact stands, forgotten ones included.
CREATE FUNCTION stash.contradictions_of(home bigint, fact bigint)
RETURNS TABLE (
    id bigint, old_id bigint, new_id bigint, other_id bigint, decided_at timestamptz,
    resolution text, status text, asserted boolean, forgotten boolean
)
LANGUAGE sql STABLE AS $$
    SELECT c.id, c.old_id, c.new_id, c.other_id, c.decided_at, c.resolution, r.status,
           r.origin = 'asserted', r.forgotten_at IS NOT NULL OR coalesce(r.expires_at <= now(), false)
    FROM (
        SELECT *, new_id AS other_id FROM stash.contradictions
        WHERE namespace_id = home AND old_id = fact
        UNION ALL
        SELECT *, old_id FROM stash.contradictions WHERE namespace_id = home AND new_id = fact
    ) c
    CROSS JOIN LATERAL (
        SELECT * FROM stash.records WHERE namespace_id = home AND records.id = c.id OFFSET 0
    ) r
$$;

CREATE VIEW stash.live_contradictions AS
SELECT r.id, r.namespace, r.namespace_id, c.old_id AS old_fact_id, c.new_id AS new_fact_id,
       old.entity, old.property,
       CASE WHEN old.negated THEN 'not ' ELSE '' END || old.value AS old_value,
       CASE WHEN new.negated THEN 'not ' ELSE '' END || new.value AS new_value,
       old.content AS old_content, new.content AS new_content,
       old.valid_from AS old_valid_from, new.valid_from AS new_valid_from,
       least(old.confidence, new.confidence) AS confidence, c.method,
       r.status = 'resolved' AS resolved, c.resolution, c.decided_at AS resolved_at, r.created_at
FROM stash.live r
JOIN stash.contradictions c USING (namespace_id, id)
JOIN stash.live_facts old ON (old.namespace_id, old.id) = (c.namespace_id, c.old_id)
JOIN stash.live_facts new ON (new.namespace_id, new.id) = (c.namespace_id, c.new_id);

-- Its record's status follows its fact's.
CREATE TABLE stash.relationships (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    fact_id bigint NOT NULL,
    from_entity text NOT NULL,
    from_key text NOT NULL,
    relation_type text NOT NULL,
    to_entity text NOT NULL,
    to_key text NOT NULL,
    PRIMARY KEY (namespace_id, id),
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE INDEX relationships_by_fact ON stash.relationships (namespace_id, fact_id)
    WHERE fact_id IS NOT NULL;
CREATE INDEX relationships_from ON stash.relationships (namespace_id, from_key, id)
    WHERE from_key IS NOT NULL;
CREATE INDEX relationships_to ON stash.relationships (namespace_id, to_key, id)
    WHERE to_key IS NOT NULL;

CREATE VIEW stash.live_relationships AS
SELECT r.id, r.namespace, r.namespace_id, e.from_entity, e.relation_type, e.to_entity,
       fact.confidence, e.fact_id AS source_fact_id, r.status, r.created_at
FROM stash.live r
JOIN stash.relationships e USING (namespace_id, id)
JOIN stash.records fact ON (fact.namespace_id, fact.id) = (e.namespace_id, e.fact_id);

-- Two facts that support each other: 'elaborates' or 'related' from a caller, or 'similar'.
CREATE TABLE stash.links (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    source_id bigint NOT NULL,
    target_id bigint NOT NULL,
    -- The cosine of the two facts; null until the worker has measured it.
    similarity double precision,
    relation text NOT NULL,
    PRIMARY KEY (namespace_id, id),
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE INDEX links_by_source ON stash.links (namespace_id, source_id) WHERE source_id IS NOT NULL;
CREATE INDEX links_by_target ON stash.links (namespace_id, target_id) WHERE target_id IS NOT NULL;

-- The facts that a fact is linked to or in open contradiction with.
CREATE FUNCTION stash.neighbours(home bigint, fact bigint)
RETURNS TABLE (id bigint, relation text, similarity double precision, tie_id bigint)
LANGUAGE sql STABLE AS $$
    SELECT c.other_id, 'contradicts', NULL::float8, c.id
    FROM stash.contradictions_of(home, fact) c
    WHERE c.status = 'open' AND NOT c.forgotten
    UNION ALL
    SELECT l.other_id, l.relation, l.similarity, l.id
    FROM (
        SELECT *, target_id AS other_id FROM stash.links
        WHERE namespace_id = home AND source_id = fact
        UNION ALL
        SELECT *, source_id FROM stash.links WHERE namespace_id = home AND target_id = fact
    ) l
    CROSS JOIN LATERAL (
        SELECT FROM stash.live WHERE namespace_id = home AND live.id = l.id OFFSET 0
    ) r
$$;

-- A fact's confidence while it holds, and otherwise null.
CREATE FUNCTION stash.belief(home bigint, fact bigint) RETURNS double precision
LANGUAGE sql STABLE AS $$
    SELECT confidence FROM stash.live
    WHERE namespace_id = home AND id = fact AND status IN ('current', 'disputed')
$$;

CREATE FUNCTION stash.holds(home bigint, record bigint) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT EXISTS (
        SELECT FROM stash.live
        WHERE namespace_id = home AND id = record AND status IN ('current', 'disputed')
    )
$$;

-- Records in brief. One that has no text of its own shows that of the facts which it joins.
CREATE FUNCTION stash.mentions(home bigint, ids bigint[], characters integer)
RETURNS TABLE (id bigint, type text, content text, status text, occurred_at timestamptz)
LANGUAGE sql STABLE AS $$
    SELECT r.id, r.kind, coalesce(nullif(left(r.content, characters), ''), (
        SELECT string_agg(left(fact.content, characters / 2), ' / ' ORDER BY fact.id)
        FROM stash.sources s
        CROSS JOIN LATERAL (
            SELECT * FROM stash.live WHERE namespace_id = home AND live.id = s.source_id OFFSET 0
        ) fact
        WHERE (s.namespace_id, s.record_id) = (r.namespace_id, r.id) AND fact.kind = 'fact'
    ), ''), r.status, r.occurred_at
    FROM unnest(ids) AS wanted (id)
    CROSS JOIN LATERAL (
        SELECT * FROM stash.live WHERE namespace_id = home AND live.id = wanted.id OFFSET 0
    ) r
    ORDER BY r.id
$$;
