-- name: matching
-- Each word that was asked for starts a word of the name, or starts with one. Short names lead.
SELECT named.name
FROM (
    SELECT key, key <> :key AS differs, length(key) AS size
    FROM (
        SELECT key FROM stash.entities_matching(:namespace_ids, (
            SELECT string_agg('(' || array_to_string((quote_literal(word) || ':*') || ARRAY(
                SELECT quote_literal(left(word, size)) FROM generate_series(4, length(word) - 1) size
            ), ' | ') || ')', ' & ')::tsquery
            FROM unnest(stash.name_words(:key)) AS word
        ))
        UNION SELECT :key::text
    ) found
    ORDER BY differs, size, key OFFSET 0
) found
CROSS JOIN LATERAL (
    SELECT entity AS name FROM stash.facts f
    WHERE namespace_id = ANY (:namespace_ids) AND entity_key = found.key
      AND stash.holds(f.namespace_id, f.id)
    UNION ALL
    SELECT to_entity FROM stash.relationships e
    WHERE namespace_id = ANY (:namespace_ids) AND to_key = found.key
      AND stash.holds(e.namespace_id, e.id)
    LIMIT 1
) named
ORDER BY found.differs, found.size, found.key
LIMIT :limit OFFSET :offset;

-- name: of_community
SELECT min(ends.name) AS name
FROM stash.memberships m, LATERAL (
    SELECT * FROM stash.relationships WHERE (namespace_id, id) = (m.namespace_id, m.id) OFFSET 0
) e, LATERAL (
    VALUES (e.from_key, e.from_entity, true), (e.to_key, e.to_entity, NOT m.bridge)
) AS ends (key, name, is_member)
WHERE m.namespace_id = ANY (:namespace_ids) AND m.community_id = :community AND ends.is_member
  AND stash.holds(m.namespace_id, m.id)
GROUP BY ends.key
ORDER BY count(*) DESC, ends.key
LIMIT :limit OFFSET :offset;

-- name: candidates
-- The facts that may name an entity, the last stored first: it is their subject or their object
-- for certain, or they hold all of its terms.
WITH found AS (
    SELECT namespace_id, id, true AS certain FROM stash.facts
    WHERE namespace_id = ANY (:namespace_ids) AND entity_key = :key
    UNION ALL
    SELECT namespace_id, fact_id, true FROM stash.relationships
    WHERE namespace_id = ANY (:namespace_ids) AND to_key = :key
    UNION ALL
    SELECT namespace_id, record_id, false FROM stash.passages
    WHERE namespace_id = ANY (:namespace_ids) AND terms @@ (
        SELECT replace(array_to_tsvector(:terms::text[])::text, ''' ''', ''' & ''')::tsquery
               && ''' kind fact'''::tsquery
        WHERE cardinality(:terms::text[]) > 0
    )
)
SELECT fact.*, candidate.certain
FROM (
    SELECT id, namespace_id, bool_or(certain) AS certain FROM found
    GROUP BY id, namespace_id ORDER BY id DESC OFFSET 0
) candidate, LATERAL (
    SELECT * FROM stash.live_facts
    WHERE (namespace_id, id) = (candidate.namespace_id, candidate.id)
      AND stash.holds(candidate.namespace_id, candidate.id)
    OFFSET 0
) fact
ORDER BY candidate.id DESC
LIMIT :most;
