-- name: add
INSERT INTO stash.links (namespace_id, id, source_id, target_id, relation, similarity)
SELECT :namespace_id, *
FROM unnest(:ids::bigint[], :source_ids::bigint[], :target_ids::bigint[], :relations::text[],
            :similarities::float8[]);

-- name: of_facts
SELECT fact.id AS fact_id, n.id AS other_id, n.relation, n.similarity, n.tie_id AS id
FROM unnest(:ids::bigint[]) AS fact (id)
CROSS JOIN LATERAL stash.neighbours(:namespace_id, fact.id) n;

-- name: measure
UPDATE stash.links l SET similarity = given.similarity
FROM unnest(:ids::bigint[], :similarities::float8[]) AS given (id, similarity)
WHERE l.namespace_id = :namespace_id AND l.id = ANY (:ids) AND l.id = given.id;

-- name: load
SELECT source_id, target_id, relation, similarity FROM stash.links
WHERE namespace_id = :namespace_id AND id = :id;
