-- An entity's key, which is in lower case already, between spaces and without accents or "'s".
CREATE FUNCTION stash.bare_name(key text) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ' ' || regexp_replace(normalize(key, NFD), '[\u0300-\u036f]|''s\M', '', 'g') || ' ';

-- The cost tells the planner to read the indexes below rather than to call this for each row.
CREATE FUNCTION stash.name_words(key text) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE COST 1000 AS $$
BEGIN
    RETURN array_remove(regexp_split_to_array(stash.bare_name(key), '[ -/:-@[-`{-~]+'), '');
END $$;

CREATE INDEX facts_by_name ON stash.facts USING gin (array_to_tsvector(stash.name_words(entity_key)));
CREATE INDEX relationships_by_name ON stash.relationships
    USING gin (array_to_tsvector(stash.name_words(to_key)));

-- The subjects of facts and the objects of relationships whose names match.
CREATE FUNCTION stash.entities_matching(namespace_ids bigint[], words tsquery)
RETURNS TABLE (namespace_id bigint, id bigint, key text, is_object boolean)
LANGUAGE sql STABLE AS $$
    SELECT namespace_id, id, entity_key, false FROM stash.facts
    WHERE namespace_id = ANY (namespace_ids)
      AND array_to_tsvector(stash.name_words(entity_key)) @@ words
    UNION ALL
    SELECT namespace_id, id, to_key, true FROM stash.relationships
    WHERE namespace_id = ANY (namespace_ids)
      AND array_to_tsvector(stash.name_words(to_key)) @@ words
$$;
