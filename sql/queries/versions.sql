-- name: add
WITH first AS (
    SELECT coalesce(
        (SELECT first_id FROM stash.versions WHERE namespace_id = :namespace_id AND id = :old_id),
        :old_id
    ) AS id
)
INSERT INTO stash.versions (namespace_id, id, first_id)
SELECT :namespace_id, version.id, first.id
FROM first, unnest(ARRAY[:old_id, :new_id::bigint]) AS version (id)
ON CONFLICT DO NOTHING;

-- name: line_up
-- Each version that is left gives way to the next. Returns those for which that is news.
WITH family AS (
    SELECT r.id, lead(r.id) OVER later AS next_id, lead(r.created_at) OVER later AS next_at
    FROM stash.versions v
    CROSS JOIN LATERAL (
        SELECT * FROM stash.records WHERE namespace_id = :namespace_id AND id = v.id OFFSET 0
    ) r
    WHERE v.namespace_id = :namespace_id AND r.forgotten_at IS NULL AND v.first_id = ANY (ARRAY(
        SELECT first_id FROM stash.versions WHERE namespace_id = :namespace_id AND id = ANY (:ids)
    ))
    WINDOW later AS (PARTITION BY v.first_id ORDER BY r.id)
)
UPDATE stash.records r
SET status = CASE WHEN next_id IS NULL THEN 'current' ELSE 'superseded' END,
    superseded_by = next_id, valid_until = next_at
FROM family
WHERE r.namespace_id = :namespace_id AND r.id = ANY (ARRAY(SELECT id FROM family))
  AND r.id = family.id AND r.superseded_by IS DISTINCT FROM next_id
RETURNING r.id, r.status, r.superseded_by;

-- name: release_refs
-- Takes each ref from a version that is not the current one, and says which one is.
WITH held AS (
    SELECT e.id, e.ref, (
        SELECT max(r.id) FROM stash.versions other
        JOIN stash.records r USING (namespace_id, id)
        WHERE other.namespace_id = v.namespace_id AND other.first_id = v.first_id
          AND r.forgotten_at IS NULL
    ) AS current_id
    FROM stash.versions v
    JOIN stash.episodes e USING (namespace_id, id)
    WHERE v.namespace_id = :namespace_id AND e.ref IS NOT NULL AND v.first_id = ANY (ARRAY(
        SELECT first_id FROM stash.versions WHERE namespace_id = :namespace_id AND id = ANY (:ids)
    ))
)
UPDATE stash.episodes e SET ref = NULL
FROM held
WHERE e.namespace_id = :namespace_id AND e.id = held.id AND held.id <> held.current_id
RETURNING held.ref, held.current_id;

-- name: give_refs
UPDATE stash.episodes e
SET ref = given.ref, ref_digest = coalesce(e.ref_digest, (
    SELECT sha256(convert_to(content, 'UTF8')) FROM stash.records
    WHERE namespace_id = e.namespace_id AND id = e.id
))
FROM unnest(:ids::bigint[], :refs::text[]) AS given (id, ref)
WHERE e.namespace_id = :namespace_id AND e.id = ANY (:ids) AND e.id = given.id;

-- name: episode
SELECT speaker, role, session, source, tags, metadata, utc_offset FROM stash.episodes
WHERE namespace_id = :namespace_id AND id = :id;

-- name: labels
-- Those of the newest episode that states a fact, with the tags of all that do.
SELECT e.speaker, e.role, e.session, coalesce(e.source, 'correction') AS source, e.metadata, ARRAY(
    SELECT DISTINCT unnest(other.tags)
    FROM stash.testimony t JOIN stash.episodes other ON other.id = t.episode_id
    WHERE t.namespace_id = :namespace_id AND t.record_id = :id AND other.namespace_id = :namespace_id
    ORDER BY 1
) AS tags
FROM stash.testimony t JOIN stash.episodes e ON (e.namespace_id, e.id) = (t.namespace_id, t.episode_id)
WHERE t.namespace_id = :namespace_id AND t.record_id = :id
ORDER BY t.occurred_at DESC, e.id DESC LIMIT 1;

-- name: cited
SELECT source_id, quote, start FROM stash.live_sources
WHERE namespace_id = :namespace_id AND record_id = :id AND quote IS NOT NULL;

-- name: never_held
UPDATE stash.records SET valid_until = occurred_at WHERE namespace_id = :namespace_id AND id = :id;

-- name: current_before
SELECT max(r.id) FROM stash.versions own
JOIN stash.versions family USING (namespace_id, first_id)
JOIN stash.live r ON (r.namespace_id, r.id) = (family.namespace_id, family.id)
WHERE own.namespace_id = :namespace_id AND own.id = :id AND r.id < own.id AND r.status = 'current';

-- name: to_hand_back
-- Those of these versions that are current, each with the one that will be when they are gone.
SELECT own.id, max(r.id) AS previous_id FROM stash.versions own
JOIN stash.versions family USING (namespace_id, first_id)
JOIN stash.live r ON (r.namespace_id, r.id) = (family.namespace_id, family.id)
WHERE own.namespace_id = :namespace_id AND own.id = ANY (:ids) AND r.id <> ALL (:ids)
  AND (SELECT status = 'current' FROM stash.live WHERE namespace_id = :namespace_id AND id = own.id)
GROUP BY own.id;

-- name: outlived
-- A correction that was undone is hidden too, but then an earlier version is the current one.
WITH family AS MATERIALIZED (
    SELECT v.first_id, r.id, r.status, r.forgotten_at, r.forgotten_with
    FROM stash.versions v
    CROSS JOIN LATERAL (
        SELECT * FROM stash.records WHERE namespace_id = :namespace_id AND id = v.id OFFSET 0
    ) r
    WHERE v.namespace_id = :namespace_id AND v.first_id = ANY (ARRAY(
        SELECT first_id FROM stash.versions WHERE namespace_id = :namespace_id AND id = ANY (:ids)
    ))
)
SELECT DISTINCT ON (old.id) old.id, later.forgotten_with AS root
FROM family old
JOIN family later ON later.first_id = old.first_id AND later.id > old.id
WHERE old.forgotten_at IS NULL AND old.status = 'superseded' AND later.forgotten_at IS NOT NULL
  AND CASE later.status WHEN 'superseded' THEN later.forgotten_with = later.id ELSE NOT EXISTS (
      SELECT FROM family WHERE first_id = old.first_id AND forgotten_at IS NULL AND status = 'current'
  ) END
ORDER BY old.id, later.forgotten_at DESC;

-- name: forgotten_before
-- The earlier versions that were forgotten by themselves, unless a version that is shown follows.
SELECT ARRAY(
    SELECT old.id FROM stash.versions own
    JOIN stash.versions old USING (namespace_id, first_id)
    WHERE own.namespace_id = :namespace_id AND own.id = ANY (:ids) AND old.id < own.id
      AND NOT EXISTS (
          SELECT FROM stash.versions other JOIN stash.live USING (namespace_id, id)
          WHERE other.namespace_id = :namespace_id AND other.first_id = own.first_id
            AND other.id BETWEEN old.id AND own.id
      )
      AND (SELECT status = 'superseded' FROM stash.records
           WHERE namespace_id = :namespace_id AND id = old.id)
);

-- name: carry_over
-- A fact cites both versions. What needs all of its sources moves, and so outlives the other.
WITH cited AS (
    INSERT INTO stash.sources (namespace_id, record_id, source_id)
    SELECT :namespace_id, unnest(:ids::bigint[]), :new_id
), evidenced AS (
    INSERT INTO stash.evidence (
        namespace_id, fact_id, episode_id, at, adopted_at, weight, position, changed, policy, origin,
        statement
    )
    -- The worker leaves an episode unread if it has evidence that was asserted or imported.
    SELECT namespace_id, fact_id, :new_id, at, adopted_at, weight, position, changed,
           CASE WHEN policy IN ('asserted', 'imported') THEN 'confidence' ELSE policy END, origin,
           statement
    FROM stash.evidence
    WHERE namespace_id = :namespace_id AND fact_id = ANY (:ids) AND episode_id = :old_id
), updated AS (
    UPDATE stash.updates
    SET old_id = CASE old_id WHEN :old_id THEN :new_id ELSE old_id END,
        new_id = CASE new_id WHEN :old_id THEN :new_id ELSE new_id END
    WHERE namespace_id = :namespace_id AND id = ANY (:ids)
)
DELETE FROM stash.sources s
WHERE namespace_id = :namespace_id AND source_id = :old_id AND record_id = ANY (:ids)
  AND NOT EXISTS (SELECT FROM stash.facts WHERE namespace_id = :namespace_id AND id = s.record_id);
