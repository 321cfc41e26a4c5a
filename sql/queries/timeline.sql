-- name: stored
-- These facts, and those in contradiction with them that had not closed before `since`.
WITH wanted AS (
    SELECT id, bool_or(named) AS named
    FROM (
        SELECT id, true AS named FROM unnest(:ids::bigint[]) AS id
        UNION ALL
        SELECT partner.id, false
        FROM unnest(:ids::bigint[]) AS fact (id)
        CROSS JOIN LATERAL (
            SELECT new_id FROM stash.contradictions
            WHERE namespace_id = :namespace_id AND old_id = fact.id
            UNION ALL
            SELECT old_id FROM stash.contradictions
            WHERE namespace_id = :namespace_id AND new_id = fact.id
        ) partner (id)
    ) found
    GROUP BY id
)
SELECT fact.*
FROM wanted
CROSS JOIN LATERAL (
    SELECT r.id, r.content, r.origin, r.occurred_at AS valid_from, r.valid_until, r.superseded_by,
           r.expires_at, f.closed_at, f.ended_at, f.rejected, s.strength,
           coalesce(s.expired, false) AS expired,
           EXISTS (
               SELECT FROM stash.live
               WHERE namespace_id = :namespace_id AND id = r.superseded_by AND (kind = 'fact') IS TRUE
           ) AS has_successor
    FROM stash.live r
    JOIN stash.facts f USING (namespace_id, id)
    LEFT JOIN stash.strengths s USING (namespace_id, id)
    WHERE r.namespace_id = :namespace_id AND r.id = wanted.id
      AND (wanted.named OR f.closed_at IS NULL OR f.closed_at >= :since)
    OFFSET 0
) fact;

-- name: affected
-- The facts whose timeline may differ now that these records have gone or come back.
SELECT ARRAY(
    SELECT DISTINCT found.id
    FROM unnest(:ids::bigint[]) AS record (id)
    CROSS JOIN LATERAL (
        SELECT id FROM stash.facts WHERE namespace_id = :namespace_id AND id = record.id
        UNION ALL
        SELECT f.id FROM stash.sources s
        JOIN stash.facts f ON (f.namespace_id, f.id) = (s.namespace_id, s.record_id)
        WHERE s.namespace_id = :namespace_id AND s.source_id = record.id
        UNION ALL
        SELECT unnest(ARRAY[old_id, new_id]) FROM stash.contradictions
        WHERE namespace_id = :namespace_id AND id = record.id
        UNION ALL
        SELECT f.id FROM (
            SELECT old_id FROM stash.updates WHERE namespace_id = :namespace_id AND id = record.id
            UNION
            SELECT old_id FROM stash.updates WHERE namespace_id = :namespace_id AND new_id = record.id
        ) u
        JOIN stash.sources s ON (s.namespace_id, s.source_id) = (:namespace_id, u.old_id)
        JOIN stash.facts f ON (f.namespace_id, f.id) = (s.namespace_id, s.record_id)
    ) found
    ORDER BY found.id
);

-- name: partners
SELECT ARRAY(
    SELECT new_id FROM stash.contradictions WHERE namespace_id = :namespace_id AND old_id = ANY (:ids)
    UNION
    SELECT old_id FROM stash.contradictions WHERE namespace_id = :namespace_id AND new_id = ANY (:ids)
);

-- name: describe
INSERT INTO stash.facts (namespace_id, id, negated, entity, entity_key, property, value)
SELECT :namespace_id, *
FROM jsonb_to_recordset(:facts) AS new (
    id bigint, negated boolean, entity text, entity_key text, property text, value text
)
ON CONFLICT (namespace_id, id) DO UPDATE
SET negated = excluded.negated, entity = excluded.entity, entity_key = excluded.entity_key,
    property = excluded.property, value = excluded.value
WHERE (facts.negated, facts.entity, facts.property, facts.value)
   <> (excluded.negated, excluded.entity, excluded.property, excluded.value);

-- name: place
WITH given AS (
    SELECT * FROM jsonb_to_recordset(:facts) AS given (
        id bigint, content text, origin text, valid_from timestamptz, valid_until timestamptz,
        superseded_by bigint, expires_at timestamptz, closed_at timestamptz
    )
), closed AS (
    UPDATE stash.facts f SET closed_at = given.closed_at
    FROM given
    WHERE f.namespace_id = :namespace_id AND f.id = ANY (:ids) AND f.id = given.id
      AND f.closed_at IS DISTINCT FROM given.closed_at
)
UPDATE stash.records r
SET content = given.content, origin = given.origin, occurred_at = given.valid_from,
    valid_until = given.valid_until, superseded_by = given.superseded_by,
    expires_at = given.expires_at
FROM given
WHERE r.namespace_id = :namespace_id AND r.id = ANY (:ids) AND r.id = given.id;

-- name: reject
UPDATE stash.facts SET ended_at = now(), rejected = true
WHERE namespace_id = :namespace_id AND id = ANY (:ids);

-- name: pass_on_expiry
-- One step down from these records; returns the records whose expiry moved.
UPDATE stash.records r SET expires_at = wanted.expires_at
FROM (
    SELECT dependant.id, (
        SELECT min(source.expires_at) FROM stash.sources s
        JOIN stash.records source ON (source.namespace_id, source.id) = (s.namespace_id, s.source_id)
        WHERE s.namespace_id = :namespace_id AND s.record_id = dependant.id
    ) AS expires_at
    FROM (
        SELECT DISTINCT record_id FROM stash.sources
        WHERE namespace_id = :namespace_id AND source_id = ANY (:ids)
    ) dependant (id)
) wanted
WHERE r.namespace_id = :namespace_id AND r.id = wanted.id AND r.kind NOT IN ('fact', 'claim')
  AND r.expires_at IS DISTINCT FROM wanted.expires_at
RETURNING r.id;

-- name: restate
-- Bring these facts' status, and their relationships', in line with all else that is stored.
WITH wanted AS (
    SELECT fact.*
    FROM unnest(:ids::bigint[]) AS given (id)
    CROSS JOIN LATERAL (
        SELECT r.id, r.status AS was, CASE
            WHEN r.valid_until IS NOT NULL THEN 'superseded'
            WHEN (SELECT expired FROM stash.strengths WHERE namespace_id = r.namespace_id AND id = r.id)
                THEN 'expired'
            WHEN EXISTS (
                SELECT FROM stash.contradictions_of(r.namespace_id, r.id) c
                WHERE c.status = 'open' AND NOT c.forgotten
            ) THEN 'disputed'
            ELSE 'current'
        END AS status
        FROM stash.live r WHERE r.namespace_id = :namespace_id AND r.id = given.id
        OFFSET 0
    ) fact
), moved AS MATERIALIZED (
    SELECT id, status FROM wanted WHERE status <> was
    UNION ALL
    SELECT e.id, wanted.status FROM wanted
    CROSS JOIN LATERAL (
        SELECT id FROM stash.relationships WHERE namespace_id = :namespace_id AND fact_id = wanted.id
        OFFSET 0
    ) e
    WHERE wanted.status <> wanted.was OR wanted.status <> 'current'
), updated AS (
    UPDATE stash.records r SET status = moved.status
    FROM moved
    WHERE r.namespace_id = :namespace_id AND r.id = ANY (ARRAY(SELECT id FROM moved))
      AND r.id = moved.id AND r.status <> moved.status
    RETURNING r.id, r.kind, r.status, r.confidence, r.superseded_by
)
INSERT INTO stash.history (namespace_id, record_id, related_id, confidence, change, actor, operation)
SELECT :namespace_id, id, superseded_by, confidence, status, :actor, :operation
FROM updated WHERE kind = 'fact' ORDER BY id;

-- name: note
INSERT INTO stash.history (namespace_id, record_id, related_id, confidence, change, actor, operation)
SELECT :namespace_id, noted.id, noted.related_id,
       (SELECT confidence FROM stash.records WHERE namespace_id = :namespace_id AND id = noted.id),
       noted.change, :actor, :operation
FROM unnest(:ids::bigint[], :changes::text[], :related_ids::bigint[]) AS noted (id, change, related_id);
