-- name: sources
-- Of a long source, the part around the quote.
SELECT r.id, r.kind AS type, r.status, r.occurred_at,
       CASE WHEN shown.start > 1 THEN '…' ELSE '' END
           || substr(r.content, shown.start, :characters) AS content,
       left(s.quote, 4 * :characters) AS quote, e.speaker, e.session, v.policy, v.origin AS reasoner
FROM (
    SELECT * FROM stash.live_sources WHERE namespace_id = :namespace_id AND record_id = :id
    ORDER BY source_id DESC LIMIT :limit
) s
JOIN stash.live r ON r.namespace_id = :namespace_id AND r.id = s.source_id
CROSS JOIN LATERAL (
    SELECT greatest(1, strpos(r.content, split_part(s.quote, E'\n', 1)) - :characters / 3) AS start
) shown
LEFT JOIN stash.episodes e ON e.namespace_id = :namespace_id AND e.id = s.source_id
LEFT JOIN LATERAL (
    SELECT * FROM stash.evidence
    WHERE namespace_id = :namespace_id AND fact_id = :id AND episode_id = s.source_id
    ORDER BY position LIMIT 1
) v ON true
ORDER BY r.occurred_at, r.id;

-- name: history
-- Its making, and the latest of what came after. `+ 0` keeps the planner to the record's index.
SELECT at, change, actor, operation, confidence, related_id
FROM (
    (
        SELECT * FROM stash.history WHERE namespace_id = :namespace_id AND record_id = :id
        ORDER BY position + 0 LIMIT 1
    ) UNION (
        SELECT * FROM stash.history WHERE namespace_id = :namespace_id AND record_id = :id
        ORDER BY position + 0 DESC LIMIT :limit
    )
) changes
ORDER BY position;

-- name: replaced
SELECT * FROM stash.mentions(:namespace_id, ARRAY(
    SELECT id FROM stash.live WHERE namespace_id = :namespace_id AND superseded_by = :id
    LIMIT :limit
), :characters);

-- name: dependants
SELECT * FROM stash.mentions(:namespace_id, ARRAY(
    SELECT s.record_id FROM stash.sources s
    CROSS JOIN LATERAL (
        SELECT FROM stash.live WHERE namespace_id = :namespace_id AND id = s.record_id OFFSET 0
    ) r
    WHERE s.namespace_id = :namespace_id AND s.source_id = :id AND s.withheld_for IS NULL
    LIMIT :limit
), :characters);

-- name: timeline
-- The facts that it replaced, was replaced by or clashes with, and theirs in turn.
WITH RECURSIVE reached (id) AS (
    SELECT :id::bigint
    UNION
    SELECT c.other_id
    FROM reached CROSS JOIN LATERAL stash.contradictions_of(:namespace_id, reached.id) c
    WHERE NOT c.forgotten
)
SELECT id, left(content, :characters) AS content, value, negated, status, confidence, valid_from,
       valid_until
FROM stash.live_facts
WHERE namespace_id = :namespace_id AND id = ANY (ARRAY(SELECT id FROM reached LIMIT :limit))
ORDER BY valid_from, id;
