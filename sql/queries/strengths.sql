-- name: write
WITH given AS (
    SELECT * FROM jsonb_to_recordset(:strengths) AS given (
        id bigint, strength float8, reinforced_at timestamptz, decayed_at timestamptz,
        stated boolean, expired boolean, confidence float8
    )
), written AS (
    INSERT INTO stash.strengths (namespace_id, id, strength, reinforced_at, decayed_at, stated, expired)
    SELECT :namespace_id, id, strength, reinforced_at, decayed_at, stated, expired FROM given
    ON CONFLICT (namespace_id, id) DO UPDATE
    SET strength = excluded.strength, reinforced_at = excluded.reinforced_at,
        decayed_at = excluded.decayed_at, stated = excluded.stated, expired = excluded.expired
)
UPDATE stash.records r SET confidence = given.confidence
FROM given
WHERE r.namespace_id = :namespace_id AND r.id = ANY (:ids) AND r.id = given.id
  AND r.confidence <> given.confidence;

-- name: start
INSERT INTO stash.strengths (namespace_id, id, strength, reinforced_at, decayed_at, stated, expired)
SELECT namespace_id, id, confidence, now(), now(), false, false
FROM stash.records WHERE namespace_id = :namespace_id AND id = ANY (:ids)
ON CONFLICT (namespace_id, id) DO UPDATE
SET strength = excluded.strength, reinforced_at = now(), decayed_at = now(), expired = false;

-- name: stop
DELETE FROM stash.strengths WHERE namespace_id = :namespace_id AND id = ANY (:ids);

-- name: due
SELECT due.id, due.strength, due.stated, due.reinforced_at, r.kind, r.status, r.confidence
FROM (
    SELECT * FROM stash.strengths
    WHERE namespace_id = :namespace_id AND decayed_at <= :before
    ORDER BY decayed_at LIMIT :limit
) due
CROSS JOIN LATERAL (
    SELECT * FROM stash.records WHERE namespace_id = :namespace_id AND id = due.id OFFSET 0
) r;

-- name: due_namespaces
SELECT ARRAY(
    SELECT namespace.id FROM unnest(:namespace_ids::bigint[]) AS namespace (id)
    WHERE (
        SELECT min(decayed_at) FROM stash.strengths
        WHERE namespace_id = namespace.id AND decayed_at IS NOT NULL
    ) <= :before
);
