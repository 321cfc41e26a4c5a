-- name: add
INSERT INTO stash.failures (namespace_id, id, goal_id, attempt, reason, lesson)
VALUES (:namespace_id, :id, :goal_id, :attempt, :reason, :lesson);

-- name: get
SELECT * FROM stash.live_failures WHERE namespace_id = :namespace_id AND id = :id;

-- name: page
SELECT * FROM stash.live_failures
WHERE namespace_id = ANY (:namespace_ids) AND (:goal_id::bigint IS NULL OR goal_id = :goal_id)
ORDER BY id DESC
LIMIT :limit OFFSET :offset;
