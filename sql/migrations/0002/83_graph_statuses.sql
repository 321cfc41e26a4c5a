-- A fact's status as callers see it, from the one that is stored. Few facts have an update on any
-- of their episodes, and that is quicker to rule out than to ask stash.outdated_by.
CREATE FUNCTION stash.shown_status(home bigint, fact bigint, stored text)
RETURNS TABLE (status text) LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN stored = 'current' AND EXISTS (
        SELECT FROM (
            SELECT source_id FROM stash.sources WHERE (namespace_id, record_id) = (home, fact) OFFSET 0
        ) s, LATERAL (
            SELECT FROM stash.updates WHERE (namespace_id, old_id) = (home, s.source_id) OFFSET 0
        ) u
    ) AND stash.outdated_by(home, fact) IS NOT NULL THEN 'possibly_outdated' ELSE stored END
$$;

CREATE OR REPLACE VIEW stash.live_relationships AS
SELECT r.id, r.namespace, r.namespace_id, e.from_entity, e.relation_type, e.to_entity,
       fact.confidence, e.fact_id AS source_fact_id,
       (SELECT * FROM stash.shown_status(r.namespace_id, e.fact_id, r.status)) AS status, r.created_at
FROM stash.live r
JOIN stash.relationships e USING (namespace_id, id)
JOIN stash.records fact ON (fact.namespace_id, fact.id) = (e.namespace_id, e.fact_id);

CREATE OR REPLACE VIEW stash.live_causal_links AS
SELECT c.id, r.namespace, c.namespace_id, c.cause_id AS cause_fact_id,
       c.effect_id AS effect_fact_id, cause.content AS cause, effect.content AS effect,
       r.confidence, r.origin AS method, r.created_at,
       (SELECT * FROM stash.shown_status(c.namespace_id, cause.id, cause.status)) AS cause_status,
       (SELECT * FROM stash.shown_status(c.namespace_id, effect.id, effect.status)) AS effect_status
FROM stash.causal_links c
JOIN stash.live r USING (namespace_id, id)
JOIN stash.live cause ON (cause.namespace_id, cause.id) = (c.namespace_id, c.cause_id)
JOIN stash.live effect ON (effect.namespace_id, effect.id) = (c.namespace_id, c.effect_id);
