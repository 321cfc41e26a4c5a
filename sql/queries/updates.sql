-- name: add
INSERT INTO stash.updates (namespace_id, id, old_id, new_id, fact_id)
SELECT :namespace_id, *
FROM unnest(:ids::bigint[], :old_ids::bigint[], :new_ids::bigint[], :fact_ids::bigint[]);

-- name: of_episodes
-- The updates that have one of these episodes at either end, each with its ends' facts.
SELECT u.id, u.old_id, u.new_id, u.old_quote, u.new_quote, u.fact_id, u.status,
       u.origin = 'asserted' AS asserted, u.occurred_at AS at,
       stash.begins(u.occurred_at) <= now() AS has_begun,
       ARRAY(SELECT stash.facts_of(:namespace_id, u.old_id, u.old_quote)) AS old_fact_ids,
       ARRAY(SELECT stash.facts_of(:namespace_id, u.new_id, u.new_quote)) AS new_fact_ids
FROM (
    SELECT found.id FROM unnest(:ids::bigint[]) AS episode (id), LATERAL (
        SELECT id FROM stash.updates WHERE (namespace_id, old_id) = (:namespace_id, episode.id)
        UNION ALL
        SELECT id FROM stash.updates WHERE (namespace_id, new_id) = (:namespace_id, episode.id)
    ) found
    GROUP BY 1
) wanted, LATERAL (
    SELECT * FROM stash.live_updates WHERE (namespace_id, id) = (:namespace_id, wanted.id) OFFSET 0
) u
ORDER BY u.id;

-- name: decide
UPDATE stash.records
SET status = :status, origin = coalesce(:origin, origin)
WHERE namespace_id = :namespace_id AND id = ANY (:ids);

-- name: circumstances
-- For each pair of statements: whether both gave facts, whether a contradiction joins those, and
-- whether the newer came in an untrusted pack that did not bring the older.
SELECT cardinality(old.ids) > 0 AND cardinality(new.ids) > 0 AS have_facts, EXISTS (
    SELECT FROM unnest(old.ids) AS fact (id), stash.contradictions_of(:namespace_id, fact.id) c
    WHERE c.other_id = ANY (new.ids)
) AS are_joined, EXISTS (
    SELECT FROM stash.imported i
    WHERE (i.namespace_id, i.id) = (:namespace_id, pair.new_id) AND i.brought AND i.key IS NOT NULL
      AND NOT (SELECT trusted FROM stash.imports WHERE id = i.import_id)
      AND NOT EXISTS (
          SELECT FROM stash.imported
          WHERE (namespace_id, id, import_id) = (:namespace_id, pair.old_id, i.import_id) AND brought
      )
) AS is_foreign
FROM unnest(:old_ids::bigint[], :old_quotes::text[], :new_ids::bigint[], :new_quotes::text[])
     WITH ORDINALITY AS pair (old_id, old_quote, new_id, new_quote, place),
     LATERAL (SELECT ARRAY(SELECT stash.facts_of(:namespace_id, old_id, old_quote))) old (ids),
     LATERAL (SELECT ARRAY(SELECT stash.facts_of(:namespace_id, new_id, new_quote))) new (ids)
ORDER BY place;

-- name: stating
-- The episodes that state a fact, newest first.
SELECT episode_id AS id, quote, start FROM stash.testimony
WHERE namespace_id = :namespace_id AND record_id = :id
ORDER BY occurred_at DESC, episode_id DESC LIMIT 20;

-- name: unreadable
-- Those of the episodes that a stage gave up on, which would spoil any prompt that showed them.
SELECT ARRAY(
    SELECT record_id FROM stash.retries
    WHERE namespace_id = :namespace_id AND record_id = ANY (:ids) AND parked_at IS NOT NULL
);

-- name: related
SELECT * FROM stash.related(:namespace_id, :ids, :passages, :most);

-- name: page
-- A guess about a statement that is known to be outdated needs nobody's decision, and a pair of
-- statements that were each said several times is listed once.
SELECT u.id, old.namespace, u.namespace_id, u.status, u.origin AS reasoner, u.confidence,
       u.old_id, u.new_id, u.old_quote, u.new_quote,
       (SELECT speaker FROM stash.episodes WHERE (namespace_id, id) = (u.namespace_id, u.old_id))
           AS old_speaker,
       (SELECT speaker FROM stash.episodes WHERE (namespace_id, id) = (u.namespace_id, u.new_id))
           AS new_speaker,
       old.occurred_at AS old_occurred_at, u.occurred_at AS new_occurred_at
FROM (
    SELECT namespace_id, id, occurred_at FROM stash.live
    WHERE :ids::bigint[] IS NULL AND namespace_id = ANY (:namespace_ids) AND kind = 'update'
      AND status = ANY (:statuses)
    UNION ALL
    SELECT namespace_id, id, occurred_at FROM stash.live
    WHERE namespace_id = ANY (:namespace_ids) AND id = ANY (:ids) AND status = ANY (:statuses)
    ORDER BY occurred_at DESC, id DESC
    OFFSET 0
) r, LATERAL (
    SELECT * FROM stash.live_updates WHERE (namespace_id, id) = (r.namespace_id, r.id) OFFSET 0
) u, LATERAL (
    SELECT * FROM stash.live WHERE (namespace_id, id) = (u.namespace_id, u.old_id) OFFSET 0
) old
WHERE :ids::bigint[] IS NOT NULL OR old.status = 'current' AND (u.status <> 'possible' OR NOT EXISTS (
    SELECT FROM stash.outdated_in(u.namespace_id, u.old_id) known
    WHERE known.certain AND stash.overlap(known.quote, u.old_quote)
)) AND NOT EXISTS (
    SELECT FROM (
        SELECT id FROM stash.updates WHERE (namespace_id, old_id) = (u.namespace_id, u.old_id)
        UNION ALL
        SELECT id FROM stash.updates WHERE (namespace_id, new_id) = (u.namespace_id, u.new_id)
    ) near, LATERAL (
        SELECT * FROM stash.live_updates WHERE (namespace_id, id) = (u.namespace_id, near.id) OFFSET 0
    ) twin
    WHERE twin.id > u.id AND (twin.status, twin.old_quote, twin.new_quote) = (u.status, u.old_quote, u.new_quote)
)
ORDER BY r.occurred_at DESC, r.id DESC
LIMIT :limit OFFSET :offset;
