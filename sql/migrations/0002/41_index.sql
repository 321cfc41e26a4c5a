-- A passage's second vectors come from a remote model or from the local multilingual one.
ALTER TABLE stash.passages RENAME remote_sketch TO second_sketch;
ALTER INDEX stash.passages_by_remote_sketch RENAME TO passages_by_second_sketch;
ALTER TABLE stash.vectors RENAME remote_embedding TO second_embedding;
ALTER TABLE stash.vectors ADD COLUMN second_tokens bytea;

-- 32 is the trait of a passage that is not in English.
CREATE INDEX passages_foreign ON stash.passages (space, namespace_id) WHERE traits & 32 > 0;

-- The days that a passage tells of, as "the vet is on 12 January" does.
ALTER TABLE stash.passages ADD COLUMN told tstzmultirange;
CREATE INDEX passages_by_told ON stash.passages USING gist (told) WHERE told IS NOT NULL;

CREATE INDEX episodes_with_offset ON stash.episodes (namespace_id, id) INCLUDE (utc_offset)
    WHERE utc_offset IS NOT NULL;

-- Records whose terms an earlier release made. They stay searchable until the worker redoes them.
CREATE TABLE stash.reindex_queue (
    namespace_id bigint NOT NULL,
    record_id bigint NOT NULL,
    PRIMARY KEY (namespace_id, record_id),
    FOREIGN KEY (namespace_id, record_id) REFERENCES stash.records ON DELETE CASCADE
);

INSERT INTO stash.reindex_queue SELECT namespace_id, record_id FROM stash.passages WHERE start = 0;
