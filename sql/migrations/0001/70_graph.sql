-- The community that a relationship lies in, named after one of its relationships. It holds no
-- text: a community's summary is made from its facts whenever it is read.
CREATE TABLE stash.memberships (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    community_id bigint NOT NULL,
    -- It leads out of the community: only its from_entity is a member.
    bridge boolean NOT NULL,
    PRIMARY KEY (namespace_id, id),
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE INDEX memberships_by_community ON stash.memberships (namespace_id, community_id)
    WHERE community_id IS NOT NULL;
