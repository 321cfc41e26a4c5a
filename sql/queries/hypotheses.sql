-- name: add
INSERT INTO stash.hypotheses (namespace_id, id, prior, verification_plan)
VALUES (:namespace_id, :id, :prior, :verification_plan);

-- name: get
SELECT * FROM stash.live_hypotheses WHERE namespace_id = :namespace_id AND id = :id;

-- name: page
SELECT * FROM stash.live_hypotheses
WHERE namespace_id = ANY (:namespace_ids) AND (:status::text IS NULL OR status = :status)
ORDER BY id DESC
LIMIT :limit OFFSET :offset;

-- name: refine
WITH reworded AS (
    UPDATE stash.records SET content = coalesce(:content, content)
    WHERE namespace_id = :namespace_id AND id = :id
)
UPDATE stash.hypotheses SET verification_plan = coalesce(:verification_plan, verification_plan)
WHERE namespace_id = :namespace_id AND id = :id;

-- name: conclude
UPDATE stash.hypotheses SET confirmed_fact_id = :fact_id, rejection_reason = :reason
WHERE namespace_id = :namespace_id AND id = :id;

-- name: newest_source
SELECT max(source_id) FROM stash.sources WHERE namespace_id = :namespace_id AND record_id = :id;
