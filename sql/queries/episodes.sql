-- name: add
-- In the order of their refs, so that two overlapping batches cannot deadlock.
INSERT INTO stash.episodes
    (namespace_id, id, speaker, role, session, source, tags, ref, ref_digest, claims, metadata,
     utc_offset)
SELECT :namespace_id, id, speaker, role, session, source, tags, ref, decode(digest, 'hex'), claims,
       metadata, utc_offset
FROM jsonb_to_recordset(:episodes) AS new (
    id bigint, speaker text, role text, session text, source text, tags text[], ref text,
    digest text, claims jsonb, metadata jsonb, utc_offset smallint
)
ORDER BY ref;

-- name: by_refs
SELECT e.ref, e.id, encode(e.ref_digest, 'hex') AS digest
FROM unnest(:refs::text[]) AS wanted (ref)
CROSS JOIN LATERAL (
    SELECT * FROM stash.episodes WHERE namespace_id = :namespace_id AND ref = wanted.ref LIMIT 1
) e;

-- name: page
-- The newest of each namespace come straight from the index; only those are sorted.
SELECT r.id, r.namespace, r.namespace_id, r.content, r.status, r.superseded_by, r.occurred_at,
       r.created_at, r.expires_at, e.speaker, e.role, e.session, e.source, e.tags, e.ref,
       e.metadata
FROM (
    SELECT newest.*
    FROM unnest(:namespace_ids::bigint[]) AS covered (id)
    CROSS JOIN LATERAL (
        SELECT r.namespace_id, r.id, r.occurred_at
        FROM stash.live r
        JOIN stash.episodes e USING (namespace_id, id)
        WHERE r.namespace_id = covered.id AND r.kind = 'episode'
          AND r.occurred_at BETWEEN coalesce(:since::timestamptz, '-infinity')
              AND least(:until::timestamptz, :as_of::timestamptz, 'infinity')
          AND (:include_history OR r.status = 'current' OR r.valid_until > :as_of)
          AND (:speaker::text IS NULL OR lower(e.speaker) = lower(:speaker))
          AND (:session::text IS NULL OR e.session = :session)
          AND (:source::text IS NULL OR e.source = :source)
          AND (:tags::text[] IS NULL OR ARRAY(SELECT lower(unnest(e.tags)))
                                        @> ARRAY(SELECT lower(unnest(:tags::text[]))))
          AND (nullif(:metadata::jsonb, '{}') IS NULL
               OR stash.metadata_labels(e.metadata) @> (SELECT stash.metadata_labels(:metadata)))
        ORDER BY r.occurred_at DESC, r.id DESC
        LIMIT :limit::bigint + :offset::bigint
    ) newest
    ORDER BY occurred_at DESC, id DESC
    LIMIT :limit OFFSET :offset
) page
JOIN stash.live r USING (namespace_id, id)
JOIN stash.episodes e USING (namespace_id, id)
ORDER BY r.occurred_at DESC, r.id DESC;
