-- Where the quote begins in the source's text as it is shown, in characters from 0. Where it is
-- null, or the quote does not stand there, the quote is looked for.
ALTER TABLE stash.sources ADD COLUMN start integer;

CREATE OR REPLACE VIEW stash.live_sources AS
SELECT s.namespace_id, s.record_id, s.source_id, s.quote, s.start
FROM stash.sources s
JOIN stash.live r ON (r.namespace_id, r.id) = (s.namespace_id, s.source_id)
WHERE s.withheld_for IS NULL;

CREATE OR REPLACE VIEW stash.testimony AS
SELECT s.namespace_id, s.record_id, s.source_id AS episode_id, coalesce(s.quote, '') AS quote,
       said.*, s.start
FROM stash.sources s
CROSS JOIN LATERAL (
    SELECT e.session, r.occurred_at, r.created_at AS stored_at, r.expires_at
    FROM stash.live r
    JOIN stash.episodes e USING (namespace_id, id)
    WHERE (r.namespace_id, r.id) = (s.namespace_id, s.source_id) AND r.status = 'current'
    OFFSET 0
) said
WHERE s.withheld_for IS NULL;

CREATE OR REPLACE VIEW stash.counted_evidence AS
SELECT v.*, t.quote, t.session, t.occurred_at, t.stored_at, t.expires_at, t.start
FROM stash.evidence v
CROSS JOIN LATERAL (
    SELECT * FROM stash.testimony
    WHERE (namespace_id, record_id, episode_id) = (v.namespace_id, v.fact_id, v.episode_id)
    OFFSET 0
) t;

-- What one forgetting keeps out of one episode, until it is restored or erased.
CREATE TABLE stash.cuts (
    namespace_id bigint NOT NULL,
    episode_id bigint NOT NULL,
    -- The record that was forgotten by name. Once that is gone, the cuts are made for good.
    root bigint NOT NULL,
    -- Each is [start, end, what is shown instead], in the text that stash.redactions keeps.
    spans jsonb NOT NULL,
    -- Those of the caller's claims that said the same.
    claims jsonb NOT NULL,
    PRIMARY KEY (namespace_id, episode_id, root),
    FOREIGN KEY (namespace_id, episode_id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE INDEX cuts_by_root ON stash.cuts (namespace_id, root) WHERE root IS NOT NULL;

-- Hashes of the names by which an import would know what was forgotten and then erased.
CREATE TABLE stash.tombstones (
    namespace_id bigint NOT NULL REFERENCES stash.namespaces ON DELETE CASCADE,
    digest bytea NOT NULL,
    PRIMARY KEY (namespace_id, digest)
);
