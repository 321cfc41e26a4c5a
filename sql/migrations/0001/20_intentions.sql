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

CREATE INDEX goals_by_parent ON stash.goals (namespace_id, parent_id);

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

CREATE INDEX notes_by_subject ON stash.notes (namespace_id, about_id);

CREATE TABLE stash.causal_links (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    cause_id bigint NOT NULL,
    effect_id bigint NOT NULL,
    PRIMARY KEY (namespace_id, id),
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE INDEX causal_links_by_cause ON stash.causal_links (namespace_id, cause_id);
CREATE INDEX causal_links_by_effect ON stash.causal_links (namespace_id, effect_id);
