-- Episodes that wait for the slow stages, which take the newest first and only when the others
-- have nothing to do. One is not due while it lies in the future, or while no judge can be had.
CREATE TABLE stash.queue (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    due_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (namespace_id, id),
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);

INSERT INTO stash.queue (namespace_id, id, due_at)
SELECT namespace_id, id, stash.begins(occurred_at) FROM stash.records WHERE kind = 'episode';
