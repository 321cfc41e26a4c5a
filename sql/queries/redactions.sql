-- name: episodes_cut_by
-- A forgetting by the first release has no cuts yet, and is found by its citations.
SELECT ARRAY(
    SELECT episode_id FROM stash.cuts WHERE namespace_id = :namespace_id AND root = ANY (:ids)
    UNION
    SELECT source_id FROM stash.sources
    WHERE namespace_id = :namespace_id AND record_id = ANY (:ids) AND withheld_for = record_id
);

-- name: statements
-- Each record that quotes an episode's statement, with the newest episode that it quotes.
SELECT DISTINCT ON (r.id) r.id, r.forgotten_with AS root, r.content, e.id AS episode_id, e.speaker,
       coalesce(s.withheld_quote, s.quote, '') AS quote,
       coalesce(c.statement, (
           SELECT statement FROM stash.evidence
           WHERE (namespace_id, fact_id, episode_id) = (r.namespace_id, r.id, e.id) LIMIT 1
       )) AS statement
FROM stash.records r
JOIN stash.sources s ON (s.namespace_id, s.record_id) = (r.namespace_id, r.id)
JOIN stash.episodes e ON (e.namespace_id, e.id) = (s.namespace_id, s.source_id)
LEFT JOIN stash.claims c ON (c.namespace_id, c.id) = (r.namespace_id, r.id)
WHERE r.namespace_id = :namespace_id AND r.id = ANY (:ids) AND r.kind = ANY (:kinds)
  AND (r.kind <> 'standing' OR coalesce(s.withheld_quote, s.quote) IS NOT NULL)
ORDER BY r.id, e.id DESC;

-- name: near
-- The episodes that these records cite, all versions of those, and the turns of their sessions.
WITH cited AS MATERIALIZED (
    SELECT DISTINCT e.id, e.session, v.first_id
    FROM stash.sources s
    JOIN stash.episodes e ON (e.namespace_id, e.id) = (s.namespace_id, s.source_id)
    LEFT JOIN stash.versions v ON (v.namespace_id, v.id) = (e.namespace_id, e.id)
    WHERE s.namespace_id = :namespace_id AND s.record_id = ANY (:ids)
)
SELECT ARRAY(
    SELECT id FROM cited
    UNION
    SELECT id FROM stash.versions
    WHERE namespace_id = :namespace_id AND first_id = ANY (ARRAY(SELECT first_id FROM cited))
) AS versions, ARRAY(
    SELECT id FROM stash.episodes
    WHERE namespace_id = :namespace_id AND session = ANY (ARRAY(SELECT session FROM cited))
) AS turns;

-- name: holding
-- The index leaves out what is forgotten, and that can be restored, so the texts are scanned.
SELECT ARRAY(
    SELECT id FROM stash.records WHERE namespace_id = :namespace_id AND content ILIKE ANY (:patterns)
    UNION
    SELECT id FROM stash.redactions
    WHERE namespace_id = :namespace_id AND content ILIKE ANY (:patterns)
);

-- name: unread
SELECT ARRAY(
    SELECT record_id FROM stash.arrivals
    WHERE namespace_id = :namespace_id AND is_episode AND event = 'added'
    UNION
    SELECT record_id FROM stash.log WHERE namespace_id = :namespace_id AND event = 'added'
    UNION
    SELECT record_id FROM stash.retries WHERE namespace_id = :namespace_id
);

-- name: originals
SELECT r.id, coalesce(kept.content, r.content) AS content, r.content AS shown, r.occurred_at,
       CASE WHEN kept.id IS NULL THEN e.claims ELSE kept.claims END AS claims,
       e.speaker, e.role, e.ref, newest.content AS corrected_to
FROM unnest(:ids::bigint[]) AS wanted (id)
CROSS JOIN LATERAL (
    SELECT * FROM stash.records WHERE namespace_id = :namespace_id AND id = wanted.id OFFSET 0
) r
CROSS JOIN LATERAL (
    SELECT * FROM stash.episodes WHERE namespace_id = :namespace_id AND id = r.id OFFSET 0
) e
LEFT JOIN LATERAL (
    SELECT * FROM stash.redactions WHERE namespace_id = :namespace_id AND id = r.id OFFSET 0
) kept ON true
LEFT JOIN LATERAL (
    SELECT coalesce(whole.content, later.content) AS content
    FROM stash.versions own
    JOIN stash.versions family USING (namespace_id, first_id)
    JOIN stash.records later ON (later.namespace_id, later.id) = (family.namespace_id, family.id)
    LEFT JOIN stash.redactions whole ON (whole.namespace_id, whole.id) = (later.namespace_id, later.id)
    WHERE own.namespace_id = :namespace_id AND own.id = r.id AND r.status = 'superseded'
      AND later.status = 'current'
    ORDER BY later.forgotten_at IS NULL DESC, later.id DESC LIMIT 1
) newest ON true;

-- name: cuts
-- `is_named` is false once the root is restored, and null once it is erased.
SELECT c.root, c.spans, c.claims, (
    SELECT coalesce(forgotten_with = id, false) FROM stash.records
    WHERE namespace_id = :namespace_id AND id = c.root
) AS is_named
FROM stash.cuts c WHERE c.namespace_id = :namespace_id AND c.episode_id = :id;

-- name: citations
SELECT s.record_id, r.kind, coalesce(r.forgotten_with = r.id, false) AS is_named,
       r.forgotten_at IS NULL AND r.status <> 'superseded' AS holds,
       s.withheld_for, coalesce(s.withheld_quote, s.quote) AS quote, s.start, r.content,
       coalesce(said ->> 'entity', '') AS entity, coalesce(said ->> 'value', '') AS value
FROM stash.sources s
CROSS JOIN LATERAL (
    SELECT * FROM stash.records WHERE namespace_id = :namespace_id AND id = s.record_id OFFSET 0
) r
CROSS JOIN LATERAL coalesce(
    (SELECT statement FROM stash.evidence
     WHERE (namespace_id, fact_id, episode_id) = (s.namespace_id, r.id, s.source_id) LIMIT 1),
    (SELECT statement FROM stash.claims WHERE namespace_id = :namespace_id AND id = r.id)
) AS said
WHERE s.namespace_id = :namespace_id AND s.source_id = :id
ORDER BY s.record_id;

-- name: clear
WITH uncited AS (
    DELETE FROM stash.sources
    WHERE namespace_id = :namespace_id AND source_id = :id AND record_id = ANY (:cut_off)
), uncut AS (
    DELETE FROM stash.cuts WHERE namespace_id = :namespace_id AND episode_id = :id
)
DELETE FROM stash.redactions WHERE namespace_id = :namespace_id AND id = :id;

-- name: show
-- A row that keeps its support but not all of its quote has the whole one in withheld_quote.
WITH cited AS (
    UPDATE stash.sources s
    SET withheld_for = given.root, start = given.start,
        quote = CASE WHEN given.root IS NULL THEN given.shown END,
        withheld_quote = CASE WHEN given.root IS NOT NULL OR given.shown <> given.quote
                              THEN given.quote END
    FROM jsonb_to_recordset(:citations)
         AS given (record_id bigint, root bigint, start integer, quote text, shown text)
    WHERE s.namespace_id = :namespace_id AND s.source_id = :id AND s.record_id = given.record_id
), cut AS (
    INSERT INTO stash.cuts (namespace_id, episode_id, root, spans, claims)
    SELECT :namespace_id, :id, *
    FROM jsonb_to_recordset(:cuts) AS given (root bigint, spans jsonb, claims jsonb)
), claimed AS (
    UPDATE stash.episodes SET claims = :claims WHERE namespace_id = :namespace_id AND id = :id
)
UPDATE stash.records SET content = :content WHERE namespace_id = :namespace_id AND id = :id;

-- name: keep_original
INSERT INTO stash.redactions (namespace_id, id, content, claims)
VALUES (:namespace_id, :id, :content, :claims);
