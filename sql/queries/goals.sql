-- name: add
INSERT INTO stash.goals (namespace_id, id, parent_id, priority)
VALUES (:namespace_id, :id, :parent_id, :priority);

-- name: get
SELECT * FROM stash.live_goals WHERE namespace_id = :namespace_id AND id = :id;

-- name: page
SELECT * FROM stash.live_goals
WHERE namespace_id = ANY (:namespace_ids)
  AND (:status::text IS NULL OR status = :status)
  AND CASE WHEN :parent_id::bigint IS NOT NULL THEN parent_id = :parent_id
           ELSE :status IS NOT NULL OR parent_id IS NULL END
ORDER BY priority DESC, id
LIMIT :limit OFFSET :offset;

-- name: close
UPDATE stash.goals
SET closed_at = now(), notes = concat_ws(E'\n', nullif(notes, ''), :notes::text)
WHERE namespace_id = :namespace_id AND id = :id;

-- name: children_are_done
SELECT bool_and(r.status = 'completed')
FROM stash.goals g
JOIN stash.live r USING (namespace_id, id)
WHERE g.namespace_id = :namespace_id AND g.parent_id = :id AND r.status <> 'abandoned';
