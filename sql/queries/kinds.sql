-- name: load
SELECT * FROM stash.{0} WHERE namespace_id = :namespace_id AND id = ANY (:ids);
