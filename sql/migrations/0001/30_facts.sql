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

CREATE INDEX facts_by_entity ON stash.facts (namespace_id, entity_key, id);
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

-- What one episode says for one fact.
CREATE TABLE stash.evidence (
    namespace_id bigint NOT NULL,
    fact_id bigint NOT NULL,
    episode_id bigint NOT NULL,
    -- Its place in the timeline, and among the statements of its episode.
    at timestamptz NOT NULL,
    -- When it came in a pack that may not supersede what was here.
    adopted_at timestamptz,
    position integer NOT NULL,
    -- The policy that promoted it, and the reasoner that proposed it.
    policy text NOT NULL,
    origin text NOT NULL,
    statement jsonb NOT NULL,
    PRIMARY KEY (namespace_id, fact_id, episode_id),
    FOREIGN KEY (namespace_id, fact_id, episode_id) REFERENCES stash.sources ON DELETE CASCADE
);

-- Hashed keys that nominate which facts to compare. `until` is closed_at, or infinity.
CREATE TABLE stash.topics (
    namespace_id bigint NOT NULL,
    fact_id bigint NOT NULL,
    topic bigint NOT NULL,
    until timestamptz NOT NULL,
    PRIMARY KEY (namespace_id, fact_id, topic),
    FOREIGN KEY (namespace_id, fact_id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE INDEX topics_by_topic ON stash.topics (namespace_id, topic, until, fact_id);

-- A proposal that a gate held back.
CREATE TABLE stash.claims (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    -- Equal for claims that say the same, which may together be enough for a fact.
    meaning bigint NOT NULL,
    gate text NOT NULL,
    reason text NOT NULL,
    statement jsonb NOT NULL,
    PRIMARY KEY (namespace_id, id),
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE INDEX claims_by_meaning ON stash.claims (namespace_id, meaning);

-- A record's confidence before decay.
CREATE TABLE stash.strengths (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    strength double precision NOT NULL,
    reinforced_at timestamptz NOT NULL,
    -- The end of the last whole period applied; null once confidence will fall no further.
    decayed_at timestamptz,
    stated boolean NOT NULL,
    PRIMARY KEY (namespace_id, id),
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE INDEX strengths_due ON stash.strengths (namespace_id, decayed_at)
    WHERE decayed_at IS NOT NULL;

-- Its record's status is 'open' or 'resolved'. One with decided_at or the method 'asserted' is a
-- person's, and the timeline obeys it; the others follow from the timeline.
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

CREATE INDEX contradictions_by_old ON stash.contradictions (namespace_id, old_id);
CREATE INDEX contradictions_by_new ON stash.contradictions (namespace_id, new_id);
CREATE INDEX records_open ON stash.records (namespace_id, occurred_at, id)
    WHERE kind = 'contradiction' AND status = 'open';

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

CREATE INDEX relationships_by_fact ON stash.relationships (namespace_id, fact_id);
CREATE INDEX relationships_from ON stash.relationships (namespace_id, from_key, id);
CREATE INDEX relationships_to ON stash.relationships (namespace_id, to_key, id);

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

CREATE INDEX links_by_source ON stash.links (namespace_id, source_id);
CREATE INDEX links_by_target ON stash.links (namespace_id, target_id);
