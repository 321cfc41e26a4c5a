-- name: add
INSERT INTO stash.contradictions (namespace_id, id, old_id, new_id, method, resolution)
SELECT :namespace_id, *
FROM unnest(:ids::bigint[], :old_ids::bigint[], :new_ids::bigint[], :methods::text[],
            :resolutions::text[]);

-- name: of_facts
SELECT DISTINCT c.id, c.old_id, c.new_id, c.decided_at, c.resolution, c.status = 'open' AS open,
       c.asserted, c.forgotten
FROM unnest(:ids::bigint[]) AS fact (id)
CROSS JOIN LATERAL stash.contradictions_of(:namespace_id, fact.id) c
ORDER BY c.id;

-- name: mark
-- What the timeline found for contradictions that are there already.
WITH marked AS (
    UPDATE stash.contradictions SET resolution = :resolution, method = :method
    WHERE namespace_id = :namespace_id AND id = ANY (:ids)
)
UPDATE stash.records SET status = :status WHERE namespace_id = :namespace_id AND id = ANY (:ids);

-- name: decide
-- With no resolution, a person says only that the two facts contradict each other.
WITH decided AS (
    UPDATE stash.contradictions
    SET resolution = :resolution, decided_at = CASE WHEN :resolution::text IS NOT NULL THEN now() END
    WHERE namespace_id = :namespace_id AND id = ANY (:ids)
)
UPDATE stash.records
SET origin = 'asserted', status = CASE WHEN :resolution::text IS NULL THEN 'open' ELSE 'resolved' END
WHERE namespace_id = :namespace_id AND id = ANY (:ids);

-- name: lapse
-- An undecided contradiction is open only while both of its facts hold. Returns those facts.
WITH around AS MATERIALIZED (
    SELECT DISTINCT c.id, c.old_id, c.new_id, c.status, c.asserted, (
        SELECT bool_and(EXISTS (
            SELECT FROM stash.live
            WHERE namespace_id = :namespace_id AND id = ends.id AND valid_until IS NULL OFFSET 0
        ) AND (
            SELECT NOT expired FROM stash.strengths WHERE namespace_id = :namespace_id AND id = ends.id
        ))
        FROM unnest(ARRAY[c.old_id, c.new_id]) AS ends (id)
    ) AS both_hold
    FROM unnest(:ids::bigint[]) AS fact (id)
    CROSS JOIN LATERAL stash.contradictions_of(:namespace_id, fact.id) c
    WHERE c.decided_at IS NULL AND NOT c.forgotten AND (c.asserted OR c.status = 'open')
), stale AS (
    SELECT * FROM around WHERE both_hold <> (status = 'open')
), dropped AS (
    DELETE FROM stash.records
    WHERE namespace_id = :namespace_id AND id = ANY (ARRAY(SELECT id FROM stale WHERE NOT asserted))
), turned AS (
    UPDATE stash.records SET status = CASE WHEN status = 'open' THEN 'resolved' ELSE 'open' END
    WHERE namespace_id = :namespace_id AND id = ANY (ARRAY(SELECT id FROM stale WHERE asserted))
)
SELECT ARRAY(SELECT old_id FROM stale UNION SELECT new_id FROM stale);

-- name: load
SELECT * FROM stash.live_contradictions
WHERE namespace_id = :namespace_id AND id = ANY (:ids) ORDER BY id;

-- name: page_open
SELECT c.*
FROM (
    SELECT newest.*
    FROM unnest(:namespace_ids::bigint[]) AS covered (id)
    CROSS JOIN LATERAL (
        SELECT namespace_id, id, occurred_at FROM stash.live
        WHERE namespace_id = covered.id AND kind = 'contradiction' AND status = 'open'
        ORDER BY occurred_at DESC, id DESC LIMIT :limit::bigint + :offset::bigint
    ) newest
    ORDER BY occurred_at DESC, id DESC LIMIT :limit OFFSET :offset
) page
CROSS JOIN LATERAL (
    SELECT * FROM stash.live_contradictions
    WHERE namespace_id = page.namespace_id AND id = page.id OFFSET 0
) c
ORDER BY page.occurred_at DESC, page.id DESC;

-- name: page_all
SELECT c.*
FROM stash.newest(:namespace_ids, 'contradiction', ARRAY['open', 'resolved'], :limit, :offset) page
CROSS JOIN LATERAL (
    SELECT * FROM stash.live_contradictions
    WHERE namespace_id = page.namespace_id AND id = page.id OFFSET 0
) c
ORDER BY page.occurred_at DESC, page.id DESC;
