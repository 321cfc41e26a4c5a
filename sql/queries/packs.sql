-- name: freeze
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;

-- name: namespaces
SELECT n.id, n.slug, n.name, n.description, (
    SELECT jsonb_build_object('focus', focus, 'expires_at', expires_at) FROM stash.contexts
    WHERE namespace_id = n.id AND expires_at > now() AND NOT :knowledge
) AS context
FROM stash.namespaces n
WHERE n.id IN (SELECT stash.covered(:paths))
ORDER BY n.slug;

-- name: records
-- Knowledge is the facts that hold, lessons, and what rests on those. A link between similar
-- facts never travels: the worker finds it again.
WITH unread AS MATERIALIZED (
    SELECT record_id FROM stash.arrivals WHERE namespace_id = :namespace_id AND event = 'added'
    UNION
    SELECT record_id FROM stash.log WHERE namespace_id = :namespace_id AND event = 'added'
    UNION
    SELECT record_id FROM stash.retries WHERE namespace_id = :namespace_id
), queued AS MATERIALIZED (
    SELECT id FROM stash.queue WHERE namespace_id = :namespace_id
    UNION
    SELECT record_id FROM stash.arrivals WHERE namespace_id = :namespace_id AND event = 'queued'
    UNION
    SELECT record_id FROM stash.log WHERE namespace_id = :namespace_id AND event = 'queued'
), chosen AS MATERIALIZED (
    SELECT r.id, unread.record_id IS NOT NULL AS waiting, r.id IN (SELECT id FROM queued) AS queued
    FROM stash.live r
    LEFT JOIN unread ON unread.record_id = r.id
    WHERE r.namespace_id = :namespace_id AND (r.kind <> 'link' OR r.origin = 'asserted')
      AND (NOT :knowledge OR (
          r.kind = ANY (:skill_kinds)
          AND r.status NOT IN ('superseded', 'expired')
          AND NOT EXISTS (
              SELECT FROM stash.sources s
              WHERE s.namespace_id = :namespace_id AND s.record_id = r.id AND (
                  SELECT kind = 'fact' AND status IN ('superseded', 'expired') FROM stash.records
                  WHERE namespace_id = :namespace_id AND id = s.source_id
              )
          )
      ))
    ORDER BY r.id
)
SELECT r.kind AS type, r.id,
    coalesce((
        SELECT key FROM stash.imported WHERE namespace_id = :namespace_id AND id = r.id AND brought
    ), stash.pack_key(r.id, r.created_at)) AS key,
    r.content, r.status, r.confidence,
    -- A dispute with an earlier pack stays a question, though both sides now travel together.
    CASE WHEN r.status = 'open' AND (
        SELECT count(DISTINCT coalesce(v.adopted_at, 'epoch')) > 1
        FROM stash.evidence v
        WHERE v.namespace_id = :namespace_id AND v.fact_id = ANY (ARRAY(
            SELECT source_id FROM stash.sources WHERE namespace_id = :namespace_id AND record_id = r.id
        ))
    ) THEN 'asserted' ELSE r.origin END AS origin,
    r.created_at, r.occurred_at, r.valid_until, r.superseded_by, r.expires_at,
    CASE WHEN :knowledge AND r.kind = 'fact' THEN (
        -- Its first statement stands for all of its evidence.
        SELECT jsonb_build_array(jsonb_build_object('evidence', jsonb_build_array(jsonb_build_object(
            'at', v.at, 'changed', v.changed, 'policy', 'asserted', 'origin', v.origin,
            'weight', coalesce(weighed.strength, v.weight), 'statement', v.statement
        ))))
        FROM stash.evidence v
        JOIN stash.testimony t
          ON (t.namespace_id, t.record_id, t.episode_id) = (v.namespace_id, v.fact_id, v.episode_id)
        WHERE v.namespace_id = :namespace_id AND v.fact_id = r.id
        ORDER BY v.statement ->> 'content' <> r.content, v.at, v.episode_id LIMIT 1
    ) ELSE (
        SELECT jsonb_agg(jsonb_strip_nulls(jsonb_build_object(
            'source_id', s.source_id,
            'quote', CASE WHEN NOT :knowledge THEN s.quote END,
            'start', CASE WHEN NOT :knowledge AND s.start >= 0 THEN s.start END,
            'evidence', (
                SELECT jsonb_agg(
                    to_jsonb(v) - '{namespace_id,fact_id,episode_id,adopted_at}'::text[]
                    ORDER BY v.position
                )
                FROM stash.evidence v
                WHERE v.namespace_id = :namespace_id AND v.fact_id = r.id AND v.episode_id = s.source_id
            )
        )) ORDER BY s.source_id)
        FROM stash.sources s
        WHERE s.namespace_id = :namespace_id AND s.record_id = r.id AND s.withheld_for IS NULL AND (
            SELECT NOT :knowledge OR kind = ANY (:skill_kinds) FROM stash.live
            WHERE namespace_id = :namespace_id AND id = s.source_id
        )
    ) END AS sources,
    to_jsonb(weighed) - '{namespace_id,id}'::text[] AS strength,
    (
        SELECT jsonb_agg(jsonb_strip_nulls(
            to_jsonb(h) - '{namespace_id,position,record_id}'::text[]
        ) ORDER BY h.position)
        FROM stash.history h
        WHERE h.namespace_id = :namespace_id AND h.record_id = r.id AND NOT :knowledge
    ) AS history,
    (
        SELECT min(family.id) FROM stash.versions own
        JOIN stash.versions family USING (namespace_id, first_id)
        WHERE own.namespace_id = :namespace_id AND own.id = r.id
          AND (SELECT true FROM stash.live WHERE namespace_id = :namespace_id AND id = family.id)
    ) AS first_id,
    nullif(chosen.waiting, false) AS waiting, nullif(chosen.queued, false) AS queued,
    (SELECT theme FROM stash.themes WHERE namespace_id = :namespace_id AND id = r.id),
    (SELECT last_at FROM stash.open_sessions WHERE namespace_id = :namespace_id AND id = r.id)
FROM chosen
CROSS JOIN LATERAL (
    SELECT * FROM stash.records WHERE namespace_id = :namespace_id AND id = chosen.id OFFSET 0
) r
LEFT JOIN LATERAL (
    SELECT * FROM stash.strengths WHERE namespace_id = :namespace_id AND id = r.id OFFSET 0
) weighed ON true
ORDER BY chosen.id;

-- name: look_up
-- A record is here if a pack brought it, if this is where it was first stored, or by its ref.
SELECT known.id AS known_id, known.is_live, held.id IS NOT NULL AS ref_is_taken,
       CASE WHEN known.id IS NULL THEN nextval('stash.ids') END AS new_id
FROM unnest(:keys::text[], :kinds::text[], :first_ids::bigint[], :refs::text[], :digests::text[])
     WITH ORDINALITY AS wanted (key, kind, first_id, ref, digest, place)
LEFT JOIN LATERAL (
    SELECT id, ref_digest FROM stash.episodes
    WHERE namespace_id = :namespace_id AND ref = wanted.ref LIMIT 1
) held ON true
LEFT JOIN LATERAL (
    SELECT id, forgotten_at IS NULL AND coalesce(expires_at > now(), true) AS is_live
    FROM stash.records
    WHERE namespace_id = :namespace_id AND kind || '' = wanted.kind AND id = coalesce(
        (SELECT id FROM stash.imported
         WHERE key = wanted.key AND namespace_id = :namespace_id LIMIT 1),
        (SELECT id FROM stash.records
         WHERE namespace_id = :namespace_id AND id = wanted.first_id
           AND stash.pack_key(id, created_at) = wanted.key),
        CASE WHEN held.ref_digest = decode(wanted.digest, 'hex') THEN held.id END
    )
    LIMIT 1
) known ON true
ORDER BY wanted.place;

-- name: next_arrival
SELECT nextval(pg_get_serial_sequence('stash.arrivals', 'arrival'));

-- name: spare_the_worker
-- What a pack brings is consolidated already. Its facts still need their links and communities,
-- and its standing statements their vectors.
WITH graphed AS (
    UPDATE stash.arrivals SET event = 'changed'
    WHERE namespace_id = :namespace_id AND NOT is_episode AND arrival > :mark
      AND kind IN ('fact', 'relationship', 'contradiction', 'link')
      AND record_id = ANY (:ids) AND record_id <> ALL (:waiting)
)
DELETE FROM stash.arrivals
WHERE namespace_id = :namespace_id AND is_episode IN (true, false) AND arrival > :mark
  AND kind NOT IN ('fact', 'relationship', 'contradiction', 'link', 'standing')
  AND record_id = ANY (:ids) AND record_id <> ALL (:waiting);

-- name: recordings
-- The episodes that an earlier import made to record these facts, which came without their own.
SELECT ARRAY(
    SELECT s.source_id FROM stash.sources s
    WHERE s.namespace_id = :namespace_id AND s.record_id = ANY (:ids) AND (
        SELECT source = 'pack' FROM stash.episodes
        WHERE namespace_id = :namespace_id AND id = s.source_id
    )
);

-- name: any_lost
SELECT count(*) > 0 FROM unnest(:ids::bigint[]) AS known (id)
WHERE (SELECT true FROM stash.live WHERE namespace_id = :namespace_id AND id = known.id) IS NULL;

-- name: keys
SELECT id, key FROM stash.imported WHERE namespace_id = :namespace_id AND id = ANY (:ids);

-- name: added
SELECT (SELECT kind FROM stash.records WHERE namespace_id = :namespace_id AND id = i.id),
       count(*) AS records
FROM stash.imported i
WHERE import_id = :import_id AND namespace_id = :namespace_id AND brought AND key IS NOT NULL
GROUP BY 1;

-- name: conflicts
-- Open contradictions with one end among these facts.
SELECT count(*) FROM (
    SELECT r.id FROM stash.records r
    CROSS JOIN LATERAL (
        SELECT old_id, new_id FROM stash.contradictions
        WHERE namespace_id = :namespace_id AND id = r.id OFFSET 0
    ) c
    WHERE r.namespace_id = :namespace_id AND r.kind = 'contradiction' AND r.status = 'open'
      AND r.forgotten_at IS NULL AND (c.old_id = ANY (:ids)) <> (c.new_id = ANY (:ids))
) across;

-- name: copy_context
INSERT INTO stash.contexts (namespace_id, focus, expires_at)
SELECT :namespace_id, :focus, :expires_at WHERE :expires_at::timestamptz > now()
ON CONFLICT DO NOTHING;

-- name: copy_sources
INSERT INTO stash.sources (namespace_id, record_id, source_id, quote, start)
SELECT :namespace_id, record_id, source_id, quote, start
FROM jsonb_populate_recordset(NULL::stash.sources, :rows)
ON CONFLICT DO NOTHING;

-- name: copy_history
INSERT INTO stash.history
    (namespace_id, record_id, related_id, at, confidence, change, actor, operation)
SELECT :namespace_id, id, related_id, at, confidence, change, actor, operation
FROM jsonb_to_recordset(:rows) AS event (
    id bigint, related_id bigint, at timestamptz, confidence float8, change text, actor text,
    operation text
);

-- name: copy
INSERT INTO stash.{0} SELECT * FROM jsonb_populate_recordset(NULL::stash.{0}, :rows);

-- name: copy_evidence
INSERT INTO stash.evidence
SELECT * FROM jsonb_populate_recordset(NULL::stash.evidence, :rows) ON CONFLICT DO NOTHING;
