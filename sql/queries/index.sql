-- name: add
WITH new AS (
    SELECT *
    FROM unnest(:record_ids::bigint[], :starts::int[], :lengths::int[], :traits::int[],
                :terms::text[], :embeddings::halfvec[], :tokens::bytea[], :spaces::text[],
                :remote_embeddings::halfvec[], :remote_sketches::varbit[])
         AS new (record_id, start, length, traits, terms, embedding, tokens, space,
                 remote_embedding, remote_sketch)
), passages AS (
    INSERT INTO stash.passages (namespace_id, record_id, occurred_at, thread, start, length, traits,
                                sketch, terms, voice, space, remote_sketch)
    SELECT :namespace_id, record_id, facets.occurred_at, facets.thread, start, length, traits,
           binary_quantize(embedding),
           array_to_tsvector(string_to_array(terms, ' ') || facets.labels), facets.voice, space, remote_sketch
    FROM new, stash.facets(:namespace_id, record_id) AS facets
)
INSERT INTO stash.vectors (namespace_id, record_id, start, embedding, tokens, remote_embedding)
SELECT :namespace_id, record_id, start, embedding, tokens, remote_embedding FROM new;

-- name: remove
DELETE FROM stash.passages WHERE namespace_id = :namespace_id AND record_id = ANY (:ids);

-- name: backlog
SELECT namespace_id, count(DISTINCT record_id) AS records
FROM stash.unembedded(:space)
WHERE :namespace_ids::bigint[] IS NULL OR namespace_id = ANY (:namespace_ids)
GROUP BY namespace_id;

-- name: unembedded
SELECT p.record_id, p.start, p.lacks_local, substr(r.content, p.start + 1, p.length) AS text
FROM (SELECT * FROM stash.unembedded(:space) WHERE namespace_id = :namespace_id LIMIT :limit) AS p,
     LATERAL (SELECT content FROM stash.records
              WHERE namespace_id = p.namespace_id AND id = p.record_id OFFSET 0) AS r;

-- name: fill
-- A passage that is being removed, or whose text changed while it was embedded, is left alone.
WITH new AS (
    SELECT new.*
    FROM unnest(:record_ids::bigint[], :starts::int[], :texts::text[], :embeddings::halfvec[],
                :tokens::bytea[], :spaces::text[], :remote_embeddings::halfvec[],
                :remote_sketches::varbit[])
         AS new (record_id, start, text, embedding, tokens, space, remote_embedding, remote_sketch),
         LATERAL (
             SELECT FROM stash.passages p
             JOIN stash.records r ON (r.namespace_id, r.id) = (p.namespace_id, p.record_id)
             WHERE (p.namespace_id, p.record_id, p.start) = (:namespace_id, new.record_id, new.start)
               AND substr(r.content, p.start + 1, p.length) = new.text
             FOR UPDATE OF p SKIP LOCKED
         ) AS unchanged
), passages AS (
    UPDATE stash.passages p
    SET sketch = coalesce(binary_quantize(new.embedding), p.sketch),
        space = new.space, remote_sketch = new.remote_sketch
    FROM new
    WHERE (p.namespace_id, p.record_id, p.start) = (:namespace_id, new.record_id, new.start)
), vectors AS (
    UPDATE stash.vectors v
    SET embedding = coalesce(new.embedding, v.embedding), tokens = coalesce(new.tokens, v.tokens),
        remote_embedding = new.remote_embedding
    FROM new
    WHERE (v.namespace_id, v.record_id, v.start) = (:namespace_id, new.record_id, new.start)
)
SELECT count(*) FROM new;

-- name: embeddings
SELECT record_id, embedding FROM stash.vectors
WHERE namespace_id = :namespace_id AND record_id = ANY (:ids) AND start = 0
  AND embedding IS NOT NULL;

-- name: reusable
SELECT given.text, v.*
FROM unnest(:ids::bigint[], :texts::text[]) AS given (id, text), LATERAL (
    SELECT v.embedding, v.tokens, v.remote_embedding
    FROM stash.vectors v
    JOIN stash.passages p USING (namespace_id, record_id, start)
    JOIN stash.records r ON (r.namespace_id, r.id) = (v.namespace_id, v.record_id)
    WHERE (v.namespace_id, v.record_id, v.start) = (:namespace_id, given.id, 0)
      AND (v.embedding IS NOT NULL AND p.space = :space AND r.content = given.text
           AND p.length = length(given.text)) IS TRUE
    OFFSET 0
) AS v;

-- name: similar
SELECT * FROM stash.similar(:namespace_id, :ids, :kind, :limit);
