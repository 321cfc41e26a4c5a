-- name: holding
-- Those of the facts that hold, and came with the import under way or else did not.
SELECT ARRAY(
    SELECT fact.id FROM unnest(:ids::bigint[]) AS fact (id)
    WHERE stash.holds(:namespace_id, fact.id)
      AND (SELECT ended_at IS NULL FROM stash.facts WHERE namespace_id = :namespace_id AND id = fact.id)
      AND :adopted = EXISTS (
          SELECT FROM stash.evidence
          WHERE namespace_id = :namespace_id AND fact_id = fact.id AND adopted_at = now()
      )
);
