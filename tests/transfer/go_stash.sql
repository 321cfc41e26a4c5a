-- Go Stash's tables, without their vectors, and a little invented data.
CREATE TABLE namespaces (id bigserial PRIMARY KEY, slug text, name text, description text,
    created_at timestamptz DEFAULT now());
CREATE TABLE episodes (id bigserial PRIMARY KEY, namespace_id bigint, content text,
    occurred_at timestamptz, created_at timestamptz DEFAULT now(), deleted_at timestamptz);
CREATE TABLE facts (id bigserial PRIMARY KEY, namespace_id bigint, content text, confidence real,
    entity text, property text, value text, valid_from timestamptz, valid_until timestamptz,
    created_at timestamptz DEFAULT now(), updated_at timestamptz, deleted_at timestamptz);
CREATE TABLE fact_sources (fact_id bigint, episode_id bigint);
CREATE TABLE relationships (id bigserial PRIMARY KEY, namespace_id bigint, from_entity text,
    relation_type text, to_entity text, confidence real, source_fact_id bigint,
    created_at timestamptz DEFAULT now(), deleted_at timestamptz);
CREATE TABLE patterns (id bigserial PRIMARY KEY, namespace_id bigint, content text, confidence real,
    source_fact_ids bigint[], source_rel_ids bigint[], coherence_score real,
    created_at timestamptz DEFAULT now(), deleted_at timestamptz);
CREATE TABLE contexts (namespace_id bigint, focus text, expires_at timestamptz,
    created_at timestamptz DEFAULT now());
CREATE TABLE contradictions (id bigserial PRIMARY KEY, namespace_id bigint, old_fact_id bigint,
    new_fact_id bigint, entity text, property text, old_value text, new_value text, confidence real,
    method text, resolved boolean, resolution text, resolved_at timestamptz,
    created_at timestamptz DEFAULT now());
CREATE TABLE causal_links (id bigserial PRIMARY KEY, namespace_id bigint, cause_fact_id bigint,
    effect_fact_id bigint, confidence real, method text, created_at timestamptz DEFAULT now(),
    deleted_at timestamptz);
CREATE TABLE hypotheses (id bigserial PRIMARY KEY, namespace_id bigint, content text,
    confidence real, status text, verification_plan text, method text, confirmed_fact_id bigint,
    rejection_reason text, source_fact_ids bigint[], tested_at timestamptz, confirmed_at timestamptz,
    rejected_at timestamptz, created_at timestamptz DEFAULT now(), deleted_at timestamptz);
CREATE TABLE goals (id bigserial PRIMARY KEY, namespace_id bigint, parent_id bigint, content text,
    status text, priority integer, notes text, completed_at timestamptz, abandoned_at timestamptz,
    created_at timestamptz DEFAULT now(), deleted_at timestamptz);
CREATE TABLE failures (id bigserial PRIMARY KEY, namespace_id bigint, goal_id bigint, content text,
    reason text, lesson text, created_at timestamptz DEFAULT now(), deleted_at timestamptz);
CREATE TABLE consolidation_progress (namespace_id bigint, last_episode_id bigint);

INSERT INTO namespaces (slug, name, description)
VALUES ('/', '', ''), ('/orrin', 'Orrin', 'The database team'), ('/orrin/', '', '');
INSERT INTO contexts VALUES (2, 'Finish the move', now() + interval '1 hour');
INSERT INTO consolidation_progress VALUES (2, 3);

INSERT INTO episodes (namespace_id, content, occurred_at, deleted_at) VALUES
    (2, 'The Orrin database runs on kestrel', '2023-01-10Z', NULL),
    (2, 'We migrated the Orrin database to merlin', '2023-06-10Z', NULL),
    (2, 'The vault phrase is ZEPHYR-PLUM', '2023-06-11Z', now()),
    (3, 'Tessaly owns billing. Use postgres://svc:FAKEpass123@db.example/app', '2023-07-01Z', NULL);

INSERT INTO facts (namespace_id, content, confidence, entity, property, value, valid_from, valid_until, deleted_at)
VALUES
    (2, 'Orrin is hosted on kestrel', 0.8, 'Orrin', 'host', 'kestrel', '2023-01-10Z', '2023-06-10Z', NULL),
    (2, 'Orrin is hosted on merlin', 0.9, 'Orrin', 'host', 'merlin', '2023-06-10Z', NULL, NULL),
    (2, 'Queries got faster', 0.75, NULL, NULL, NULL, '2023-06-20Z', NULL, NULL),
    (2, 'A deleted fact', 0.9, NULL, NULL, NULL, NULL, NULL, now()),
    (2, 'The quota is 40 GB', 0.8, 'quota', 'size', '40 GB', '2023-02-01Z', NULL, NULL),
    (2, 'The quota is 400 GB', 0.8, 'quota', 'size', '400 GB', '2023-03-01Z', NULL, NULL),
    (2, 'Backups are kept offsite', 0.8, NULL, NULL, NULL, '2023-03-01Z', NULL, NULL),
    (2, 'Corwyn knows Welsh', 0.8, 'Corwyn', 'language', 'Welsh', '2023-03-01Z', NULL, NULL),
    (2, 'Corwyn knows Tamil', 0.8, 'Corwyn', 'language', 'Tamil', '2023-04-01Z', NULL, NULL);
INSERT INTO fact_sources VALUES (1, 1), (2, 2), (2, 3);

INSERT INTO relationships (namespace_id, from_entity, relation_type, to_entity, confidence, source_fact_id)
VALUES (2, 'Orrin', 'deployed_to', 'merlin', 0.9, 2), (2, 'Brannoch', 'maintains', 'Orrin', 0.8, NULL),
       (2, 'A', 'rests_on', 'Deleted', 0.8, 4);
INSERT INTO contradictions (namespace_id, old_fact_id, new_fact_id, method, resolved, resolution, resolved_at)
VALUES (2, 1, 2, 'auto', true, 'superseded', '2023-06-10Z'), (2, 5, 6, 'structured', false, NULL, NULL);
INSERT INTO causal_links (namespace_id, cause_fact_id, effect_fact_id, confidence, method)
VALUES (1, 2, 3, 0.7, 'asserted');
INSERT INTO patterns (namespace_id, content, confidence, source_fact_ids)
VALUES (2, 'Moves make things faster', 0.6, '{2,3,4}');
INSERT INTO hypotheses (namespace_id, content, confidence, status, verification_plan, source_fact_ids)
VALUES (2, 'Merlin has faster disks', 0.5, 'testing', 'Run a disk test', '{3}');
INSERT INTO goals (namespace_id, parent_id, content, status, priority, notes, completed_at)
VALUES (2, NULL, 'Leave kestrel', 'active', 2, '', NULL), (2, 1, 'Copy the data', 'completed', 0, 'Done', now());
INSERT INTO failures (namespace_id, goal_id, content, reason, lesson)
VALUES (2, 2, 'The first copy stalled', 'No disk space', 'Check free space first');
