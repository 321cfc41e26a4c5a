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
CREATE FUNCTION stash.facets(
    namespace bigint, record bigint,
    OUT occurred_at timestamptz, OUT thread bigint, OUT voice text, OUT labels text[]
) LANGUAGE plpgsql STABLE AS $$
DECLARE
    r stash.records;
    e stash.episodes;
BEGIN
    SELECT * INTO r FROM stash.records WHERE (namespace_id, id) = (namespace, record);
    labels := ARRAY[' namespace ' || namespace, ' kind ' || r.kind];
    IF r.kind = 'episode' THEN
        SELECT * INTO e FROM stash.episodes WHERE (namespace_id, id) = (namespace, record);
        occurred_at := r.occurred_at;
        voice := left(lower(coalesce(e.speaker, e.role, substring(
            substr(r.content, 1, 40) FROM '^([[:alpha:]][[:alpha:].''-]*(?: [[:upper:]]\w*)?): '
        ))), 40);
        IF voice IS NOT NULL OR e.session IS NOT NULL THEN
            thread := hashtextextended(coalesce(e.session, ''), namespace);
        END IF;
        labels := array_remove(
            labels
                || ARRAY[' speaker ' || e.speaker, ' session ' || e.session, ' source ' || e.source]
                || ARRAY(SELECT ' tag ' || tag FROM unnest(e.tags) AS tag)
                || stash.metadata_labels(e.metadata),
            NULL);
    END IF;
END $$;

-- What a passage's terms must match to pass a search's filters, or null if there are none.
CREATE FUNCTION stash.filter(labels tsquery, metadata jsonb) RETURNS tsquery
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    label text;
BEGIN
    FOREACH label IN ARRAY coalesce(stash.metadata_labels(metadata), '{}') LOOP
        labels := coalesce(labels && quote_literal(label)::tsquery, quote_literal(label)::tsquery);
    END LOOP;
    RETURN labels;
END $$;
