-- name: around
-- These facts and their neighbours, each with all of its own neighbours.
WITH wanted AS (
    SELECT id FROM unnest(:ids::bigint[]) AS id
    UNION
    SELECT neighbour.id
    FROM unnest(:ids::bigint[]) AS fact (id)
    CROSS JOIN LATERAL stash.neighbours(:namespace_id, fact.id) neighbour
    WHERE :spread
)
SELECT wanted.id, fact.strain, stash.belief(:namespace_id, wanted.id) AS belief, ties.*
FROM wanted
CROSS JOIN LATERAL (
    SELECT strain FROM stash.facts WHERE namespace_id = :namespace_id AND id = wanted.id OFFSET 0
) fact
CROSS JOIN LATERAL (
    SELECT array_agg(stash.belief(:namespace_id, n.id)) AS beliefs, array_agg(n.relation) AS relations,
           array_agg(n.similarity) AS similarities
    FROM stash.neighbours(:namespace_id, wanted.id) n
) ties;

-- name: write
UPDATE stash.facts f SET strain = given.strain
FROM unnest(:ids::bigint[], :strains::float8[]) AS given (id, strain)
WHERE f.namespace_id = :namespace_id AND f.id = ANY (:ids) AND f.id = given.id;

-- name: linked_by
SELECT ARRAY(
    SELECT unnest(ARRAY[source_id, target_id]) FROM stash.links
    WHERE namespace_id = :namespace_id AND id = ANY (:ids)
);

-- name: coherence
SELECT :holding::bigint - count(*) FILTER (WHERE stash.coherence(strain) <> 'stable') AS stable,
       count(*) FILTER (WHERE stash.coherence(strain) = 'needs_review') AS needs_review,
       count(*) FILTER (WHERE stash.coherence(strain) = 'high_tension') AS high_tension,
       round(coalesce(sum(strain), 0)::numeric, 4)::float8 AS energy
FROM stash.facts
WHERE namespace_id = ANY (:namespace_ids) AND strain > 0;

-- name: page
SELECT fact.*
FROM (
    SELECT worst.*
    FROM unnest(:namespace_ids::bigint[]) AS covered (id)
    CROSS JOIN LATERAL (
        SELECT namespace_id, id, strain FROM stash.facts
        WHERE namespace_id = covered.id AND strain > 0
        ORDER BY strain DESC, id DESC LIMIT :limit::bigint + :offset::bigint
    ) worst
    WHERE stash.coherence(strain) <> 'stable'
    ORDER BY strain DESC, id DESC LIMIT :limit OFFSET :offset
) page
CROSS JOIN LATERAL (
    SELECT * FROM stash.live_facts WHERE namespace_id = page.namespace_id AND id = page.id OFFSET 0
) fact
ORDER BY page.strain DESC, page.id DESC;
