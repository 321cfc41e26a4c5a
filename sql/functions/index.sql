-- What the index stores beside a passage's words. search.sql has the conventions.

-- A label for each value of a JSON object, and for each item of a value that is a list.
CREATE FUNCTION stash.metadata_labels(metadata jsonb) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
    RETURN ARRAY(
        SELECT ' metadata ' || encode(substr(sha256(
                   convert_to(jsonb_build_array(key, item)::text, 'UTF8')), 1, 12), 'hex')
        FROM jsonb_each(metadata), jsonb_path_query(value, 'lax $[*]') AS item);
END $$;

-- What a passage copies from its record. An episode is a turn of a conversation if it has a
-- session or a voice: a speaker, a role, or a name before a colon, as in a transcript.
-- It is plain SQL, which is inlined: a call for each row took a quarter of an import's time.
CREATE FUNCTION stash.facets(namespace bigint, record bigint)
RETURNS TABLE (occurred_at timestamptz, thread bigint, voice text, labels text[])
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN e.id IS NOT NULL THEN r.occurred_at END,
           CASE WHEN e.voice IS NOT NULL OR e.session IS NOT NULL
                THEN hashtextextended(coalesce(e.session, ''), namespace) END,
           e.voice,
           array_remove(
               ARRAY[' namespace ' || namespace, ' kind ' || r.kind,
                     ' speaker ' || lower(e.speaker), ' session ' || e.session, ' source ' || e.source]
                   || ARRAY(SELECT ' tag ' || lower(tag) FROM unnest(e.tags) AS tag)
                   || stash.metadata_labels(e.metadata),
               NULL)
    FROM (SELECT * FROM stash.records WHERE (namespace_id, id) = (namespace, record) OFFSET 0) r
    LEFT JOIN LATERAL (
        SELECT *, left(lower(coalesce(speaker, role, substring(
            substr(r.content, 1, 40) FROM '^([[:alpha:]][[:alpha:].''-]*(?: [[:upper:]]\w*)?): '
        ))), 40) AS voice
        FROM stash.episodes WHERE (namespace_id, id) = (namespace, record) OFFSET 0
    ) e ON true
$$;

-- An expression that matches any of these terms.
CREATE FUNCTION stash.any_of(VARIADIC terms text[]) RETURNS tsquery LANGUAGE sql IMMUTABLE
RETURN (SELECT string_agg(array_to_tsvector(ARRAY[term])::text, '|')::tsquery FROM unnest(terms) term);

-- What a passage's terms must match to pass a search's filters, or null if there are none.
-- A record that waits in `reindex_queue` has its speaker and tags in the case that they came in.
CREATE FUNCTION stash.filter(
    speaker text, session text, source text, tags text[], metadata jsonb, kinds text[]
) RETURNS tsquery LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF num_nonnulls(speaker, session, source, tags, metadata, kinds) = 0 THEN
        RETURN NULL;
    END IF;
    RETURN (
        SELECT string_agg('(' || stash.any_of(VARIADIC choices)::text || ')', '&')::tsquery
        FROM (
            SELECT ARRAY[' speaker ' || lower(speaker), ' speaker ' || speaker]
            UNION ALL SELECT ARRAY[' tag ' || lower(tag), ' tag ' || tag] FROM unnest(tags) AS tag
            UNION ALL SELECT ARRAY(SELECT ' kind ' || unnest(kinds))
            UNION ALL SELECT ARRAY[unnest(ARRAY[' session ' || session, ' source ' || source]
                                          || stash.metadata_labels(metadata))]
        ) AS wanted (choices)
        WHERE choices[1] IS NOT NULL);
END $$;

-- The work that the index waits for: records to index again (their length is null), passages that
-- lack the English model's vectors, and those that lack the vectors of the second model, `wanted`.
-- A remote model embeds every passage. The multilingual one embeds those that are not in English,
-- and the others too in a namespace where one in twenty is not, so that any language finds them.
CREATE FUNCTION stash.unembedded(wanted text)
RETURNS TABLE (namespace_id bigint, record_id bigint, start integer, length integer,
               lacks_local boolean)
LANGUAGE sql STABLE AS $$
    SELECT namespace_id, record_id, 0, NULL::integer, false FROM stash.reindex_queue
    UNION ALL
    SELECT namespace_id, record_id, start, length, true FROM stash.passages WHERE sketch IS NULL
    UNION ALL
    SELECT namespace_id, record_id, start, length, false FROM stash.passages
    WHERE wanted <> '' AND wanted NOT LIKE 'local:%'
      AND (space < wanted OR space > wanted) AND start >= 0 AND sketch IS NOT NULL
    UNION ALL
    SELECT namespace_id, record_id, start, length, false FROM stash.passages
    WHERE wanted LIKE 'local:%'
      AND (space < wanted OR space > wanted) AND traits & 32 > 0 AND sketch IS NOT NULL
    UNION ALL
    -- Another multilingual model embedded these. ';' is the character after ':'.
    SELECT namespace_id, record_id, start, length, false FROM stash.passages
    WHERE wanted LIKE 'local:%' AND start >= 0 AND traits & 32 = 0
      AND (space >= 'local:' AND space < wanted OR space > wanted AND space < 'local;')
    UNION ALL
    SELECT mixed.namespace_id, p.record_id, p.start, p.length, false
    FROM (
        SELECT t.namespace_id FROM stash.term_counts t
        WHERE wanted LIKE 'local:%' AND t.term = 'FOREIGN'
        GROUP BY 1
        HAVING 20 * sum(t.passages) >= (
            SELECT sum(passages) FROM stash.term_counts WHERE (term, namespace_id) = ('', t.namespace_id))
    ) AS mixed, LATERAL (
        SELECT * FROM stash.passages p
        WHERE (p.space, p.namespace_id) = ('', mixed.namespace_id) AND p.start >= 0
          AND p.traits & 32 = 0 AND p.sketch IS NOT NULL
        OFFSET 0
    ) AS p
$$;
