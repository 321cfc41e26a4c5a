-- name: episodes_quoted_by
SELECT ARRAY(
    SELECT DISTINCT s.source_id
    FROM stash.sources s
    JOIN stash.records r ON (r.namespace_id, r.id) = (s.namespace_id, s.record_id)
    JOIN stash.episodes e ON (e.namespace_id, e.id) = (s.namespace_id, s.source_id)
    WHERE s.namespace_id = :namespace_id AND s.record_id = ANY (:ids)
      AND r.kind IN ('fact', 'claim')
);

-- name: original
SELECT coalesce(kept.content, r.content) AS content, r.content AS shown,
       CASE WHEN kept.id IS NULL THEN e.claims ELSE kept.claims END AS claims
FROM stash.episodes e
JOIN stash.records r USING (namespace_id, id)
LEFT JOIN stash.redactions kept USING (namespace_id, id)
WHERE e.namespace_id = :namespace_id AND e.id = :id;

-- name: citations
-- A fact that came without a quote is found in its episode by its value.
SELECT s.record_id, coalesce(nullif(coalesce(s.quote, s.withheld_quote), ''), f.value) AS quote,
       r.content, r.kind IN ('fact', 'claim') AS is_statement,
       coalesce(r.forgotten_with = r.id, false) AS is_named
FROM stash.sources s
JOIN stash.records r ON (r.namespace_id, r.id) = (s.namespace_id, s.record_id)
LEFT JOIN stash.facts f ON (f.namespace_id, f.id) = (r.namespace_id, r.id)
WHERE s.namespace_id = :namespace_id AND s.source_id = :id
ORDER BY s.record_id;

-- name: withhold
UPDATE stash.sources s
SET withheld_for = given.fact_id,
    quote = CASE WHEN given.fact_id IS NULL THEN coalesce(s.quote, s.withheld_quote) END,
    withheld_quote = CASE WHEN given.fact_id IS NOT NULL THEN coalesce(s.quote, s.withheld_quote) END
FROM unnest(:record_ids::bigint[], :fact_ids::bigint[]) AS given (record_id, fact_id)
WHERE s.namespace_id = :namespace_id AND s.source_id = :id AND s.record_id = given.record_id
  AND s.withheld_for IS DISTINCT FROM given.fact_id;

-- name: drop_citations
DELETE FROM stash.sources
WHERE namespace_id = :namespace_id AND source_id = :id AND record_id = ANY (:record_ids);

-- name: show
WITH claimed AS (
    UPDATE stash.episodes SET claims = :claims WHERE namespace_id = :namespace_id AND id = :id
), dropped AS (
    DELETE FROM stash.redactions WHERE namespace_id = :namespace_id AND id = :id
)
UPDATE stash.records SET content = :content WHERE namespace_id = :namespace_id AND id = :id;

-- name: keep_original
INSERT INTO stash.redactions (namespace_id, id, content, claims)
VALUES (:namespace_id, :id, :content, :claims);
