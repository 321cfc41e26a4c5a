-- What a reader needs of a community, so that no read walks through all of its relationships.
-- Triggers keep it in step with stash.memberships. It holds no text.
CREATE TABLE stash.communities (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    -- How many entities and relationships it has, and how many of the latter are bridges.
    entities integer NOT NULL,
    relationships integer NOT NULL,
    bridges integer NOT NULL,
    -- Its relationships: those between the best-connected entities first, and bridges last.
    central bigint[] NOT NULL,
    PRIMARY KEY (namespace_id, id)
);

-- The condition, always true, keeps the planner from using it for lookups by key.
CREATE INDEX communities_by_size ON stash.communities (namespace_id, relationships DESC, id)
    WHERE relationships > 0;

CREATE FUNCTION stash.measure_community(home bigint, community bigint) RETURNS void
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
BEGIN
    WITH ends AS (
        SELECT m.id, m.bridge, ends.*, count(*) OVER (PARTITION BY ends.key) AS degree
        FROM stash.memberships m, LATERAL (
            SELECT from_key, to_key FROM stash.relationships
            WHERE (namespace_id, id) = (home, m.id) OFFSET 0
        ) e, LATERAL (
            VALUES (e.from_key COLLATE "C", true), (e.to_key, NOT m.bridge)
        ) AS ends (key, is_member)
        WHERE (m.namespace_id, m.community_id) = (home, community)
    )
    INSERT INTO stash.communities (namespace_id, id, entities, relationships, bridges, central)
    SELECT home, community, (SELECT count(DISTINCT key) FROM ends WHERE is_member), count(*),
           count(*) FILTER (WHERE bridge), array_agg(id ORDER BY bridge, degree DESC, id DESC)
    FROM (SELECT id, bridge, sum(degree) AS degree FROM ends GROUP BY id, bridge) edges
    HAVING count(*) > 0
    ON CONFLICT (namespace_id, id) DO UPDATE
    SET (entities, relationships, bridges, central)
        = (excluded.entities, excluded.relationships, excluded.bridges, excluded.central);
    IF NOT FOUND THEN
        DELETE FROM stash.communities WHERE (namespace_id, id) = (home, community);
    END IF;
END $$;

CREATE FUNCTION stash.measure_communities() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM stash.measure_community(namespace_id, community_id)
    FROM (SELECT DISTINCT namespace_id, community_id FROM changed) touched;
    RETURN NULL;
END $$;

CREATE TRIGGER measure_added AFTER INSERT ON stash.memberships REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION stash.measure_communities();
CREATE TRIGGER measure_joined AFTER UPDATE ON stash.memberships REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION stash.measure_communities();
CREATE TRIGGER measure_left AFTER UPDATE ON stash.memberships REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION stash.measure_communities();
CREATE TRIGGER measure_removed AFTER DELETE ON stash.memberships REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION stash.measure_communities();

SELECT count(stash.measure_community(namespace_id, community_id))
FROM (SELECT DISTINCT namespace_id, community_id FROM stash.memberships) known;
