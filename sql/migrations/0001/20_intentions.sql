CREATE TABLE stash.contexts (
    namespace_id bigint PRIMARY KEY REFERENCES stash.namespaces ON DELETE CASCADE,
    focus text NOT NULL,
    expires_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE stash.goals (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    parent_id bigint,
    priority integer NOT NULL,
    notes text NOT NULL DEFAULT '',
    closed_at timestamptz,
    PRIMARY KEY (namespace_id, id),
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE INDEX goals_by_parent ON stash.goals (namespace_id, parent_id) WHERE parent_id IS NOT NULL;

-- The record's content joins these three texts, so that recall finds the lesson.
CREATE TABLE stash.failures (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    goal_id bigint,
    attempt text NOT NULL,
    reason text NOT NULL,
    lesson text NOT NULL,
    PRIMARY KEY (namespace_id, id),
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE TABLE stash.hypotheses (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    confirmed_fact_id bigint,
    -- The confidence before any evidence.
    prior double precision NOT NULL,
    verification_plan text NOT NULL,
    rejection_reason text,
    PRIMARY KEY (namespace_id, id),
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);

-- What the worker noticed about a goal, a failure or a hypothesis. A note is a record, so it goes
-- when its evidence goes. Its status is 'progress', 'complete', 'repeat', 'supports' or 'refutes'.
CREATE TABLE stash.notes (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    about_id bigint NOT NULL,
    PRIMARY KEY (namespace_id, id),
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE INDEX notes_by_subject ON stash.notes (namespace_id, about_id, id)
    WHERE about_id IS NOT NULL;

CREATE TABLE stash.causal_links (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    cause_id bigint NOT NULL,
    effect_id bigint NOT NULL,
    PRIMARY KEY (namespace_id, id),
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE INDEX causal_links_by_cause ON stash.causal_links (namespace_id, cause_id)
    WHERE cause_id IS NOT NULL;
CREATE INDEX causal_links_by_effect ON stash.causal_links (namespace_id, effect_id)
    WHERE effect_id IS NOT NULL;

-- The records as callers see them.

CREATE VIEW stash.live_notes AS
SELECT r.*, n.about_id FROM stash.notes n JOIN stash.live r USING (namespace_id, id);

CREATE VIEW stash.live_goals AS
SELECT r.id, r.namespace, r.namespace_id, g.parent_id, r.content, r.status, g.priority,
       concat_ws(E'\n', (
           SELECT string_agg(content, E'\n' ORDER BY id)
           FROM (
               SELECT n.id, n.content FROM stash.live_notes n
               WHERE n.namespace_id = g.namespace_id AND n.about_id = g.id
               ORDER BY n.id DESC LIMIT 10
           ) latest
       ), nullif(g.notes, '')) AS notes,
       r.status = 'active' AND EXISTS (
           SELECT FROM stash.live_notes n
           WHERE n.namespace_id = g.namespace_id AND n.about_id = g.id AND n.status = 'complete'
       ) AS suggested_complete,
       r.created_at, g.closed_at
FROM stash.goals g
JOIN stash.live r USING (namespace_id, id)
WHERE r.kind = 'goal';

CREATE VIEW stash.live_failures AS
SELECT r.id, r.namespace, r.namespace_id, f.goal_id, f.attempt AS content, f.reason, f.lesson,
       (SELECT count(*) FROM stash.live_notes n
        WHERE n.namespace_id = f.namespace_id AND n.about_id = f.id) AS repeats,
       r.created_at
FROM stash.failures f
JOIN stash.live r USING (namespace_id, id)
WHERE r.kind = 'failure';

CREATE VIEW stash.live_hypotheses AS
SELECT r.id, r.namespace, r.namespace_id, r.content, r.confidence, r.status, h.verification_plan,
       r.origin AS method,
       ARRAY(
           SELECT s.source_id FROM stash.sources s
           JOIN stash.live fact ON (fact.namespace_id, fact.id) = (s.namespace_id, s.source_id)
           WHERE s.namespace_id = h.namespace_id AND s.record_id = h.id AND fact.kind = 'fact'
             AND fact.id IS DISTINCT FROM h.confirmed_fact_id
           ORDER BY s.source_id
       ) AS source_fact_ids,
       h.confirmed_fact_id, h.rejection_reason, r.created_at
FROM stash.hypotheses h
JOIN stash.live r USING (namespace_id, id)
WHERE r.kind = 'hypothesis' AND r.status <> 'expired';

CREATE VIEW stash.live_causal_links AS
SELECT c.id, r.namespace, c.namespace_id, c.cause_id AS cause_fact_id,
       c.effect_id AS effect_fact_id, cause.content AS cause, effect.content AS effect,
       r.confidence, r.origin AS method, r.created_at
FROM stash.causal_links c
JOIN stash.live r USING (namespace_id, id)
JOIN stash.live cause ON (cause.namespace_id, cause.id) = (c.namespace_id, c.cause_id)
JOIN stash.live effect ON (effect.namespace_id, effect.id) = (c.namespace_id, c.effect_id);
