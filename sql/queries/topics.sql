-- name: nominate
-- For each topic, the newest facts that hold and the first to have closed after each time.
WITH asked AS (
    SELECT * FROM unnest(:topics::bigint[], :times::timestamptz[]) AS asked (topic, at)
), nominated AS (
    SELECT asked.topic, near.fact_id
    FROM (SELECT DISTINCT topic FROM asked) asked
    CROSS JOIN LATERAL (
        SELECT fact_id FROM stash.topics
        WHERE namespace_id = :namespace_id AND topic = asked.topic AND until = 'infinity'
        ORDER BY until DESC, fact_id DESC LIMIT :limit
    ) near
    UNION
    SELECT asked.topic, near.fact_id
    FROM asked
    CROSS JOIN LATERAL (
        SELECT fact_id FROM stash.topics
        WHERE namespace_id = :namespace_id AND topic = asked.topic
          AND until >= asked.at AND until < 'infinity'
        ORDER BY until, fact_id LIMIT :limit
    ) near
)
SELECT fact.fact_id, fact.topics, telling.at, telling.statement
FROM (SELECT fact_id, array_agg(topic) AS topics FROM nominated GROUP BY fact_id) fact
CROSS JOIN LATERAL (
    (
        SELECT at, statement FROM stash.evidence
        WHERE namespace_id = :namespace_id AND fact_id = fact.fact_id AND NOT changed
        ORDER BY at, episode_id, position LIMIT 1
    ) UNION ALL (
        SELECT at, statement FROM stash.evidence
        WHERE namespace_id = :namespace_id AND fact_id = fact.fact_id AND changed
        ORDER BY at DESC LIMIT 3
    )
) telling;

-- name: add
INSERT INTO stash.topics (namespace_id, fact_id, topic, until)
SELECT :namespace_id, fact_id, topic, coalesce(until, 'infinity')
FROM unnest(:fact_ids::bigint[], :topics::bigint[], :untils::timestamptz[])
     AS new (fact_id, topic, until);

-- name: remove
DELETE FROM stash.topics WHERE namespace_id = :namespace_id AND fact_id = ANY (:ids);
