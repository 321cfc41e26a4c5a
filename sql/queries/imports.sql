-- name: plan_for_growth
-- The planner's statistics know nothing of the rows that this transaction is about to add.
SELECT set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true),
       set_config('statement_timeout', '0', true);

-- name: count_terms_later
-- Counts that one transaction rewrites batch after batch leave dead rows that nothing can clear.
SELECT set_config('stash.count_later', CASE WHEN :later THEN 'on' ELSE 'off' END, true);

-- name: count_terms
INSERT INTO stash.term_counts (namespace_id, term, passages)
SELECT i.namespace_id, term COLLATE "C", count(*)
FROM stash.imported i,
     LATERAL (
         SELECT terms, voice FROM stash.passages
         WHERE namespace_id = i.namespace_id AND record_id = i.id OFFSET 0
     ) p,
     stash.counted(p.terms, p.voice) AS term
WHERE i.import_id = :import_id
GROUP BY 1, 2;

-- name: take_turn
-- Imports and rollbacks in one namespace wait for each other, and for nobody else.
SELECT pg_advisory_xact_lock(hashtextextended('stash import', id))
FROM unnest(:namespace_ids::bigint[]) AS id;

-- name: add
INSERT INTO stash.imports (namespace_id, slug, name, actor, trusted, covers, created)
SELECT id, slug, :name, :actor, :trusted, :covers, :created
FROM stash.namespaces WHERE id = :namespace_id
RETURNING id;

-- name: count
UPDATE stash.imports
SET kinds = :kinds, corrected = :corrected, duplicates = :duplicates, conflicts = :conflicts,
    fingerprint = :fingerprint, held = held + (
        SELECT coalesce(range_agg(int8range(first, last, '[]')), '{}')
        FROM unnest(:firsts::bigint[], :lasts::bigint[]) AS run (first, last)
    )
WHERE namespace_id = :namespace_id AND id = :id;

-- name: same_files
-- The last import of these files, if all that it held is still here and as it left it.
SELECT id, added + corrected + duplicates AS rows
FROM (
    SELECT id, held, covers FROM stash.imports
    WHERE fingerprint = :fingerprint AND rolled_back_at IS NULL ORDER BY id DESC LIMIT 1
) last
JOIN stash.ledger USING (id)
WHERE NOT EXISTS (
    SELECT FROM stash.imports later
    WHERE later.id > last.id AND later.corrected > 0 AND later.covers && last.covers
) AND NOT EXISTS (
    SELECT FROM unnest(held) AS run
    WHERE upper(run) - lower(run)
       <> (SELECT count(*) FROM stash.records WHERE id >= lower(run) AND id < upper(run))
);

-- name: repeat
UPDATE stash.imports new SET held = earlier.held, covers = earlier.covers
FROM stash.imports earlier
WHERE (new.namespace_id, new.id) = (:namespace_id, :id)
  AND earlier.id = :earlier_id AND earlier.rolled_back_at IS NULL
RETURNING new.id;

-- name: get
SELECT * FROM stash.ledger WHERE id = :id;

-- name: page
SELECT l.*
FROM stash.ledger l
WHERE EXISTS (
    SELECT FROM unnest(:paths::text[]) AS path
    WHERE starts_with(l.namespace || '/', rtrim(path, '/') || '/')
)
ORDER BY l.id DESC
LIMIT :limit OFFSET :offset;

-- name: enter
INSERT INTO stash.imported (namespace_id, id, import_id, brought, key, ref, version)
SELECT :namespace_id, id, :import_id, coalesce(brought, true), key, ref, decode(version, 'hex')
FROM jsonb_to_recordset(:rows) AS new (id bigint, brought boolean, key text, ref text, version text);

-- name: versions
SELECT wanted.ref, wanted.version,
       (SELECT encode(i.version, 'hex') FROM stash.imported i
        WHERE i.ref = wanted.ref AND i.namespace_id = :namespace_id
        ORDER BY i.id + 0 DESC LIMIT 1) AS latest,
       (SELECT i.id FROM stash.imported i
        WHERE i.version = decode(wanted.version, 'hex') AND i.namespace_id = :namespace_id
        LIMIT 1) AS seen_id
FROM unnest(:refs::text[], :versions::text[]) AS wanted (ref, version);

-- name: has_tombstones
SELECT EXISTS (SELECT FROM stash.tombstones WHERE namespace_id = :namespace_id);

-- name: correctable
SELECT r.id FROM stash.episodes e JOIN stash.live r USING (namespace_id, id)
WHERE e.namespace_id = :namespace_id AND e.ref = :ref AND r.status = 'current';

-- name: hold
SELECT namespace_id, covers, created, created_at, rolled_back_at
FROM stash.imports WHERE id = :id FOR UPDATE;

-- name: hand_over
-- Each of its records that another import also held passes to the first such import.
WITH runs AS (
    SELECT heir.id AS import_id, unnest(heir.held) AS ids
    FROM stash.imports heir
    WHERE heir.id <> :import_id AND heir.rolled_back_at IS NULL AND :namespace_id = ANY (heir.covers)
), heirs AS MATERIALIZED (
    SELECT i.id, min(runs.import_id) AS import_id
    FROM runs, LATERAL (
        SELECT id, import_id FROM stash.imported
        WHERE namespace_id = :namespace_id AND id >= lower(runs.ids) AND id < upper(runs.ids)
        OFFSET 0
    ) i
    WHERE i.import_id = :import_id
    GROUP BY i.id
), moved AS (
    UPDATE stash.imported i SET import_id = heirs.import_id
    FROM heirs
    WHERE (i.namespace_id, i.id) = (:namespace_id, heirs.id) AND i.import_id + 0 = :import_id
    RETURNING i.import_id, i.brought
)
SELECT import_id, count(*) AS records FROM moved WHERE brought GROUP BY import_id;

-- name: detach
-- What a caller wrote on top of the import stops citing the records that are about to go: those
-- that it brought, and facts that rest on those alone.
DELETE FROM stash.sources s
WHERE s.namespace_id = :namespace_id AND s.record_id = ANY (ARRAY(
    SELECT r.id FROM stash.records r
    WHERE r.namespace_id = :namespace_id AND r.id = ANY (:ids) AND r.kind || '' = ANY (:kinds) AND (
        SELECT actor <> 'worker' FROM stash.history
        WHERE namespace_id = :namespace_id AND record_id = r.id ORDER BY position + 0 LIMIT 1
    )
)) AND (
    SELECT bool_and(EXISTS (
        SELECT FROM stash.imported i
        WHERE (i.namespace_id, i.id) = (:namespace_id, coalesce(own.source_id, cited.id))
          AND i.import_id + 0 = :import_id AND i.brought
    ))
    FROM stash.records cited
    LEFT JOIN stash.sources own
      ON (own.namespace_id, own.record_id) = (cited.namespace_id, cited.id)
     AND cited.kind = ANY (:need_one_source)
    WHERE (cited.namespace_id, cited.id) = (:namespace_id, s.source_id)
);

-- name: unmention
UPDATE stash.{0} t SET {1} = NULL
WHERE namespace_id = :namespace_id AND {1} IS NOT NULL
  AND (SELECT true FROM stash.records WHERE id = t.{1}) IS NULL;

-- name: brought
-- A fact or a claim is left to its episodes: it stays if one from elsewhere has come to support it.
SELECT ARRAY(
    SELECT i.id
    FROM stash.imported i
    WHERE i.import_id = :import_id AND i.namespace_id = :namespace_id AND i.brought
      AND (SELECT kind FROM stash.records r WHERE (r.namespace_id, r.id) = (i.namespace_id, i.id))
          <> ALL (:need_one_source)
    ORDER BY i.id
);

-- name: reopen_hypotheses
-- Those that these notes are about, and whose status the worker was the last to change, since then.
WITH moved AS (
    SELECT h.id, h.prior, h.confirmed_fact_id
    FROM stash.hypotheses h
    WHERE h.namespace_id = :namespace_id AND h.id = ANY (ARRAY(
        SELECT about_id FROM stash.notes WHERE namespace_id = :namespace_id AND id = ANY (:ids)
    )) AND (
        SELECT (actor, operation) = ('worker', 'hypotheses') AND at > :began
        FROM stash.history
        WHERE namespace_id = :namespace_id AND record_id = h.id
          AND change IN ('testing', 'confirmed', 'rejected')
        ORDER BY position DESC LIMIT 1
    )
), unconcluded AS (
    UPDATE stash.hypotheses SET confirmed_fact_id = NULL, rejection_reason = NULL
    WHERE namespace_id = :namespace_id AND id = ANY (ARRAY(SELECT id FROM moved))
), uncited AS (
    DELETE FROM stash.sources s USING moved
    WHERE s.namespace_id = :namespace_id AND s.record_id = moved.id
      AND s.source_id = moved.confirmed_fact_id
)
UPDATE stash.records r
SET (status, confidence) = (
    SELECT CASE WHEN bool_or(change = 'testing') THEN 'testing' ELSE 'proposed' END,
           coalesce((array_agg(confidence ORDER BY position DESC))[1], moved.prior)
    FROM stash.history
    WHERE namespace_id = :namespace_id AND record_id = r.id
      AND (at < :began OR (actor <> 'worker' AND change = 'testing'))
)
FROM moved
WHERE r.namespace_id = :namespace_id AND r.id = moved.id
RETURNING r.id, r.status, ARRAY(
    SELECT s.record_id FROM stash.sources s
    JOIN stash.episodes e ON (e.namespace_id, e.id) = (s.namespace_id, s.record_id)
    WHERE s.namespace_id = :namespace_id AND s.source_id = r.id
) AS confirmations;

-- name: digests_among
SELECT r.id, r.kind, ARRAY(
    SELECT source_id FROM stash.sources WHERE namespace_id = :namespace_id AND record_id = r.id
) AS source_ids
FROM stash.live r
WHERE r.namespace_id = :namespace_id AND r.id = ANY (:ids) AND r.kind || '' = ANY (:kinds);

-- name: left
SELECT ARRAY(SELECT id FROM stash.live WHERE namespace_id = :namespace_id AND id = ANY (:ids));

-- name: leave
-- A context that came with a pack has the time of its import, until someone sets another.
WITH unset AS (
    DELETE FROM stash.contexts WHERE namespace_id = :namespace_id AND updated_at = :created_at
)
DELETE FROM stash.imported WHERE import_id = :import_id AND namespace_id = :namespace_id;

-- name: mark_rolled_back
UPDATE stash.imports SET rolled_back_at = now(), held = '{}', fingerprint = NULL
WHERE namespace_id = :namespace_id AND id = :id;

-- name: hold_namespace
SELECT id FROM stash.namespaces WHERE slug = :slug FOR UPDATE SKIP LOCKED;

-- name: heir_if_empty
-- The parent of a namespace that holds nothing and that nothing else refers to.
SELECT parent.id
FROM stash.namespaces n
JOIN stash.namespaces parent
  ON parent.slug = coalesce(nullif(regexp_replace(n.slug, '/[^/]*$', ''), ''), '/')
WHERE n.id = :namespace_id
  AND NOT EXISTS (SELECT FROM stash.records WHERE namespace_id = n.id)
  AND NOT EXISTS (SELECT FROM stash.contexts WHERE namespace_id = n.id)
  AND NOT EXISTS (SELECT FROM stash.keys WHERE namespace = n.slug)
  AND (SELECT count(*) FROM stash.covered(ARRAY[n.slug])) = 1;

-- name: bequeath
UPDATE stash.imports SET namespace_id = :heir_id WHERE namespace_id = :namespace_id;
