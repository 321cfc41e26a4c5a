-- Each statement takes the facts that go and, in the same order, those that take their place.

-- name: drop_redundant
-- What the timeline and the worker will find again, and what would join a fact to itself.
WITH heir AS (SELECT * FROM unnest(:gone::bigint[], :kept::bigint[]) AS heir (gone, kept))
DELETE FROM stash.records r
WHERE r.namespace_id = :namespace_id
  AND r.id = ANY (ARRAY(
      SELECT record_id FROM stash.sources WHERE namespace_id = :namespace_id AND source_id = ANY (:gone)
  ))
  AND (
      r.kind = 'relationship'
      OR r.kind IN ('contradiction', 'link') AND r.origin <> 'asserted'
      OR r.kind IN ('contradiction', 'link', 'causal_link') AND 1 = (
          SELECT count(DISTINCT coalesce(heir.kept, f.id))
          FROM stash.sources s
          JOIN stash.facts f ON (f.namespace_id, f.id) = (s.namespace_id, s.source_id)
          LEFT JOIN heir ON heir.gone = f.id
          WHERE s.namespace_id = r.namespace_id AND s.record_id = r.id
      )
  );

-- name: move
WITH heir AS (
    SELECT * FROM unnest(:gone::bigint[], :kept::bigint[]) AS heir (gone, kept)
), own_sources AS (
    INSERT INTO stash.sources
        (namespace_id, record_id, source_id, quote, start, withheld_for, withheld_quote)
    SELECT s.namespace_id, heir.kept, s.source_id, s.quote, s.start, s.withheld_for, s.withheld_quote
    FROM heir JOIN stash.sources s ON s.record_id = heir.gone
    WHERE s.namespace_id = :namespace_id AND s.record_id = ANY (:gone)
    ON CONFLICT DO NOTHING
), own_evidence AS (
    INSERT INTO stash.evidence (
        namespace_id, fact_id, episode_id, at, adopted_at, weight, position, changed, policy, origin,
        statement
    )
    SELECT v.namespace_id, heir.kept, v.episode_id, v.at, v.adopted_at, v.weight, v.position,
           v.changed, v.policy, v.origin, v.statement
    FROM heir JOIN stash.evidence v ON v.fact_id = heir.gone
    WHERE v.namespace_id = :namespace_id AND v.fact_id = ANY (:gone)
    ON CONFLICT DO NOTHING
), dependants AS (
    INSERT INTO stash.sources (namespace_id, record_id, source_id, quote)
    SELECT s.namespace_id, s.record_id, heir.kept, s.quote
    FROM heir JOIN stash.sources s ON s.source_id = heir.gone
    WHERE s.namespace_id = :namespace_id AND s.source_id = ANY (:gone)
    ON CONFLICT DO NOTHING
), causal_links AS (
    UPDATE stash.causal_links
    SET cause_id = coalesce((SELECT kept FROM heir WHERE gone = cause_id), cause_id),
        effect_id = coalesce((SELECT kept FROM heir WHERE gone = effect_id), effect_id)
    WHERE namespace_id = :namespace_id AND (cause_id = ANY (:gone) OR effect_id = ANY (:gone))
), links AS (
    UPDATE stash.links
    SET source_id = coalesce((SELECT kept FROM heir WHERE gone = source_id), source_id),
        target_id = coalesce((SELECT kept FROM heir WHERE gone = target_id), target_id)
    WHERE namespace_id = :namespace_id AND (source_id = ANY (:gone) OR target_id = ANY (:gone))
), contradictions AS (
    UPDATE stash.contradictions
    SET old_id = coalesce((SELECT kept FROM heir WHERE gone = old_id), old_id),
        new_id = coalesce((SELECT kept FROM heir WHERE gone = new_id), new_id)
    WHERE namespace_id = :namespace_id AND (old_id = ANY (:gone) OR new_id = ANY (:gone))
), updates AS (
    UPDATE stash.updates SET fact_id = (SELECT kept FROM heir WHERE gone = fact_id)
    WHERE namespace_id = :namespace_id AND fact_id = ANY (:gone) AND old_id = ANY (ARRAY(
        SELECT source_id FROM stash.sources WHERE namespace_id = :namespace_id AND record_id = ANY (:gone)
    ))
), hypotheses AS (
    UPDATE stash.hypotheses
    SET confirmed_fact_id = (SELECT kept FROM heir WHERE gone = confirmed_fact_id)
    WHERE namespace_id = :namespace_id AND confirmed_fact_id = ANY (:gone)
)
UPDATE stash.records SET superseded_by = (SELECT kept FROM heir WHERE gone = superseded_by)
WHERE namespace_id = :namespace_id AND superseded_by = ANY (:gone);
