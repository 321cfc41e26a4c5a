-- name: add
INSERT INTO stash.evidence (
    namespace_id, fact_id, episode_id, at, adopted_at, weight, position, changed, policy, origin,
    statement
)
SELECT :namespace_id, *
FROM jsonb_to_recordset(:evidence) AS new (
    fact_id bigint, episode_id bigint, at timestamptz, adopted_at timestamptz, weight float8,
    position integer, changed boolean, policy text, origin text, statement jsonb
)
ON CONFLICT DO NOTHING;

-- name: remove
DELETE FROM stash.evidence v
USING unnest(:fact_ids::bigint[], :episode_ids::bigint[], :positions::int[])
      AS gone (fact_id, episode_id, position)
WHERE v.namespace_id = :namespace_id AND v.fact_id = ANY (:fact_ids)
  AND (v.fact_id, v.episode_id, v.position) = (gone.fact_id, gone.episode_id, gone.position);

-- name: uncite
DELETE FROM stash.sources s
USING unnest(:fact_ids::bigint[], :episode_ids::bigint[]) AS gone (fact_id, episode_id)
WHERE s.namespace_id = :namespace_id AND s.source_id = ANY (:episode_ids)
  AND (s.record_id, s.source_id) = (gone.fact_id, gone.episode_id)
  AND NOT EXISTS (
      SELECT FROM stash.evidence v
      WHERE (v.namespace_id, v.fact_id, v.episode_id) = (s.namespace_id, s.record_id, s.source_id)
  );

-- name: load
-- Of what was said before `since`, only the first word and the last change bear on what follows.
SELECT DISTINCT ON (fact_id, episode_id, position) found.*
FROM unnest(:ids::bigint[], :since::timestamptz[]) AS fact (id, since)
CROSS JOIN (VALUES (false), (true)) AS kind (changed)
CROSS JOIN LATERAL (
    SELECT * FROM stash.counted_evidence
    WHERE namespace_id = :namespace_id AND fact_id = fact.id AND changed = kind.changed
      AND at >= fact.since
    UNION ALL (
        SELECT * FROM stash.counted_evidence
        WHERE namespace_id = :namespace_id AND fact_id = fact.id AND changed = kind.changed
          AND at < fact.since
        ORDER BY at, episode_id, position LIMIT 1
    ) UNION ALL (
        SELECT * FROM stash.counted_evidence
        WHERE namespace_id = :namespace_id AND fact_id = fact.id AND changed AND kind.changed
          AND at < fact.since
        ORDER BY at DESC, episode_id DESC, position DESC LIMIT 1
    )
) found;

-- name: support_before
-- What was said before `since`, summed up: the best occasions, each with the latest times of them all.
SELECT fact.id AS fact_id, best.*
FROM unnest(:ids::bigint[], :since::timestamptz[]) AS fact (id, since)
CROSS JOIN LATERAL (
    SELECT session, min(occurred_at) AS occurred_at, max(weight) AS weight,
           max(max(stored_at)) OVER () AS stored_at,
           nullif(max(max(coalesce(expires_at, 'infinity'))) OVER (), 'infinity') AS expires_at
    FROM stash.counted_evidence
    WHERE namespace_id = :namespace_id AND fact_id = fact.id AND at < fact.since
    GROUP BY session, CASE WHEN session IS NULL THEN date_trunc('day', occurred_at, 'UTC') END
    ORDER BY max(weight) DESC LIMIT :limit
) best;

-- name: earliest
SELECT min(first.at)
FROM unnest(:ids::bigint[]) AS fact (id)
CROSS JOIN LATERAL (
    SELECT min(at) AS at FROM stash.evidence WHERE namespace_id = :namespace_id AND fact_id = fact.id
) first;

-- name: episodes
SELECT r.id, r.content, e.speaker, e.role, e.session, r.occurred_at, r.created_at AS stored_at,
       r.expires_at, (
           SELECT max(old.id) FROM stash.records old
           WHERE old.namespace_id = r.namespace_id AND old.superseded_by = r.id
       ) AS corrects_id
FROM unnest(:ids::bigint[]) AS wanted (id)
CROSS JOIN LATERAL (
    SELECT * FROM stash.live WHERE namespace_id = :namespace_id AND id = wanted.id OFFSET 0
) r
CROSS JOIN LATERAL (
    SELECT * FROM stash.episodes WHERE namespace_id = :namespace_id AND id = wanted.id OFFSET 0
) e
WHERE r.status = 'current';

-- name: filed
-- What was taken from these episodes before, whether or not it counts now.
SELECT v.fact_id, v.episode_id, v.position, v.statement, v.policy, v.origin,
       coalesce(s.quote, s.withheld_quote, '') AS quote,
       fact.forgotten_at IS NOT NULL OR s.withheld_for IS NOT NULL AS forgotten
FROM unnest(:ids::bigint[]) AS episode (id)
CROSS JOIN LATERAL (
    SELECT * FROM stash.sources WHERE namespace_id = :namespace_id AND source_id = episode.id OFFSET 0
) s
CROSS JOIN LATERAL (
    SELECT * FROM stash.evidence
    WHERE namespace_id = :namespace_id AND fact_id = s.record_id AND episode_id = episode.id OFFSET 0
) v
CROSS JOIN LATERAL (
    SELECT forgotten_at FROM stash.records WHERE namespace_id = :namespace_id AND id = v.fact_id
    OFFSET 0
) fact
ORDER BY v.episode_id, v.position;

-- name: mark_adopted
UPDATE stash.evidence
SET adopted_at = CASE WHEN :apart THEN now() END,
    policy = CASE WHEN policy = 'asserted' THEN policy ELSE 'imported' END
WHERE namespace_id = :namespace_id AND fact_id = ANY (:ids);

-- name: relied_on
-- Those of the facts that a person has ruled on or built on, and those that were read in a text
-- which has since lost words, and may no longer say whom they are about.
SELECT ARRAY(
    SELECT f.id FROM stash.facts f
    WHERE f.namespace_id = :namespace_id AND f.id = ANY (:ids)
      AND (f.ended_at IS NOT NULL OR EXISTS (
          SELECT FROM stash.sources s
          JOIN stash.live r ON (r.namespace_id, r.id) = (s.namespace_id, s.record_id)
          WHERE s.namespace_id = f.namespace_id AND s.source_id = f.id AND r.origin = 'asserted'
      ) OR EXISTS (
          SELECT FROM stash.sources s
          JOIN stash.live r ON (r.namespace_id, r.id) = (s.namespace_id, s.source_id)
          WHERE s.namespace_id = f.namespace_id AND s.record_id = f.id AND r.status = 'current'
            AND strpos(r.content, '[…]') > 0
      ))
);

-- name: baseless
SELECT ARRAY(
    SELECT fact.id FROM unnest(:ids::bigint[]) AS fact (id)
    WHERE NOT EXISTS (
        SELECT FROM stash.sources s
        JOIN stash.live r ON (r.namespace_id, r.id) = (s.namespace_id, s.source_id)
        WHERE s.namespace_id = :namespace_id AND s.record_id = fact.id AND s.withheld_for IS NULL
    )
);
