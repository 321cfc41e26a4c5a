-- name: open
INSERT INTO stash.open_sessions (namespace_id, id, last_at)
SELECT e.namespace_id, e.id, least(r.occurred_at, now())
FROM stash.episodes e
JOIN stash.records r ON r.namespace_id = :namespace_id AND r.id = e.id
WHERE e.namespace_id = :namespace_id AND e.id = ANY (:ids) AND e.session IS NOT NULL
ON CONFLICT DO NOTHING;

-- name: affected
-- The episodes whose summaries these records bear on, or did.
SELECT ARRAY(
    SELECT DISTINCT unnest(stash.episodes_affected(namespace_id, id, kind))
    FROM stash.records r
    WHERE namespace_id = :namespace_id AND id = ANY (:ids) AND CASE kind
        WHEN 'episode' THEN true
        WHEN 'standing' THEN :for_rules AND (
            SELECT stash.tier(pinned, category) < 2 FROM stash.standing
            WHERE (namespace_id, id) = (r.namespace_id, r.id))
        ELSE status IN ('superseded', 'possible', 'confirmed')
            OR kind = 'update' AND origin = 'asserted' OR EXISTS (
                SELECT FROM stash.history h
                WHERE (h.namespace_id, h.record_id) = (r.namespace_id, r.id)
                  AND h.change IN ('superseded', 'possible', 'confirmed'))
    END
);

-- name: marked
-- The sentences of these episodes that are outdated, may be, or are rules or health facts.
SELECT episode.id, marked.*
FROM unnest(:ids::bigint[]) AS episode (id), LATERAL (
    SELECT quote, CASE WHEN certain THEN 'outdated' ELSE 'doubted' END AS mark
    FROM stash.outdated_in(:namespace_id, episode.id)
    UNION
    SELECT s.quote, 'rule'
    FROM stash.sources s, LATERAL (
        SELECT * FROM stash.standing WHERE (namespace_id, id) = (s.namespace_id, s.record_id)
        OFFSET 0
    ) standing
    WHERE (s.namespace_id, s.source_id) = (:namespace_id, episode.id) AND s.quote IS NOT NULL
      AND (pinned OR stash.tier(pinned, category) = 1 AND weight >= :least_weight)
) marked;

-- name: end
-- Announces each changed part of each quiet session, by its first episode that is still there.
WITH open AS (
    SELECT o.id, e.session, max(o.last_at) OVER (PARTITION BY e.session) AS last_at
    FROM stash.open_sessions o
    CROSS JOIN LATERAL (
        SELECT session FROM stash.episodes WHERE namespace_id = :namespace_id AND id = o.id LIMIT 1
    ) e
    WHERE o.namespace_id = :namespace_id
), quiet AS (
    SELECT * FROM open WHERE last_at <= now() - :quiet::interval
), closed AS (
    DELETE FROM stash.open_sessions
    WHERE namespace_id = :namespace_id AND id = ANY (ARRAY(SELECT id FROM quiet))
), changed_parts AS (
    SELECT array_agg(id ORDER BY id) AS ids
    FROM (
        SELECT sessions.session, members.id, members.part
        FROM (SELECT DISTINCT session FROM quiet) sessions,
             stash.session_parts(:namespace_id, sessions.session) members
    ) members
    GROUP BY session, part
    HAVING bool_or(id IN (SELECT id FROM quiet))
), announced AS (
    INSERT INTO stash.arrivals (namespace_id, record_id, kind, event)
    SELECT :namespace_id, first.id, 'episode', 'session_ended'
    FROM changed_parts
    CROSS JOIN LATERAL (
        SELECT min(id) AS id FROM stash.live
        WHERE namespace_id = :namespace_id AND id = ANY (ids) AND status = 'current'
    ) first
    WHERE first.id IS NOT NULL
    ORDER BY first.id
    RETURNING 1
)
SELECT count(*) FROM announced;

-- name: parts
-- The part of its session that each episode belongs to.
SELECT e.id, e.session, own.part, own.ids
FROM stash.episodes e
CROSS JOIN LATERAL (
    SELECT part, array_agg(id) AS ids
    FROM stash.session_parts(:namespace_id, e.session)
    GROUP BY part HAVING bool_or(id = e.id)
) own
WHERE e.namespace_id = :namespace_id AND e.id = ANY (:ids)
ORDER BY e.id;
