-- name: episodes
SELECT e.* FROM (SELECT DISTINCT unnest(:ids::bigint[]) AS id) AS wanted, LATERAL (
    SELECT id, tags, utc_offset,
           (SELECT occurred_at FROM stash.records r
            WHERE (r.namespace_id, r.id) = (e.namespace_id, e.id))
    FROM stash.episodes e WHERE (namespace_id, id) = (:namespace_id, wanted.id) OFFSET 0
) AS e;

-- name: add
WITH new AS (
    SELECT *
    FROM unnest(:record_ids::bigint[], :starts::int[], :lengths::int[], :traits::int[],
                :terms::text[], :told::text[], :embeddings::halfvec[], :tokens::bytea[],
                :spaces::text[], :second_embeddings::halfvec[], :second_tokens::bytea[],
                :second_sketches::varbit[])
         AS new (record_id, start, length, traits, terms, told, embedding, tokens, space,
                 second_embedding, second_tokens, second_sketch)
), passages AS (
    INSERT INTO stash.passages (namespace_id, record_id, occurred_at, thread, start, length, traits,
                                sketch, terms, told, voice, space, second_sketch)
    SELECT :namespace_id, record_id, facets.occurred_at, facets.thread, start, length, traits,
           binary_quantize(embedding),
           array_to_tsvector(string_to_array(terms, ' ') || facets.labels),
           told::tstzmultirange, facets.voice, space, second_sketch
    FROM new, stash.facets(:namespace_id, record_id) AS facets
)
INSERT INTO stash.vectors
    (namespace_id, record_id, start, embedding, tokens, second_embedding, second_tokens)
SELECT :namespace_id, record_id, start, embedding, tokens, second_embedding, second_tokens FROM new;

-- name: take_queued
-- At least one record, and no more once their texts come to `most` bytes.
WITH next AS (
    SELECT r.id, r.content, sum(octet_length(r.content)) OVER (ORDER BY r.id DESC)
                            - octet_length(r.content) AS before
    FROM (SELECT record_id FROM stash.reindex_queue WHERE namespace_id = :namespace_id
          ORDER BY record_id DESC LIMIT :limit) AS q,
         LATERAL (SELECT id, content FROM stash.records
                  WHERE (namespace_id, id) = (:namespace_id, q.record_id) OFFSET 0) AS r
), taken AS (
    DELETE FROM stash.reindex_queue
    WHERE namespace_id = :namespace_id
      AND record_id = ANY (ARRAY(SELECT id FROM next WHERE before < :most))
)
SELECT id, content, EXISTS (
    SELECT FROM stash.passages WHERE (namespace_id, record_id) = (:namespace_id, next.id)
) AS is_indexed
FROM next WHERE before < :most;

-- name: stored
SELECT v.*, (SELECT space FROM stash.passages p
             WHERE (p.namespace_id, p.record_id, p.start) = (v.namespace_id, v.record_id, v.start))
FROM stash.vectors v
WHERE namespace_id = :namespace_id AND record_id = ANY (:ids) AND embedding IS NOT NULL;

-- name: remove
DELETE FROM stash.passages WHERE namespace_id = :namespace_id AND record_id = ANY (:ids);

-- name: backlog
SELECT namespace_id, count(DISTINCT record_id) AS records
FROM stash.unembedded(:space)
WHERE :namespace_ids::bigint[] IS NULL OR namespace_id = ANY (:namespace_ids)
GROUP BY namespace_id;

-- name: unembedded
SELECT p.record_id, p.start, p.lacks_local, p.length IS NULL AS is_queued,
       substr(r.content, p.start + 1, p.length) AS text
FROM (SELECT * FROM stash.unembedded(:space) WHERE namespace_id = :namespace_id LIMIT :limit) AS p,
     LATERAL (SELECT content FROM stash.records
              WHERE namespace_id = p.namespace_id AND id = p.record_id OFFSET 0) AS r;

-- name: fill
-- A passage that is being removed, or whose text changed while it was embedded, is left alone.
WITH new AS (
    SELECT new.*
    FROM unnest(:record_ids::bigint[], :starts::int[], :texts::text[], :embeddings::halfvec[],
                :tokens::bytea[], :spaces::text[], :second_embeddings::halfvec[],
                :second_tokens::bytea[], :second_sketches::varbit[])
         AS new (record_id, start, text, embedding, tokens, space, second_embedding, second_tokens,
                 second_sketch),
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
        space = new.space, second_sketch = new.second_sketch
    FROM new
    WHERE (p.namespace_id, p.record_id, p.start) = (:namespace_id, new.record_id, new.start)
), vectors AS (
    UPDATE stash.vectors v
    SET embedding = coalesce(new.embedding, v.embedding), tokens = coalesce(new.tokens, v.tokens),
        second_embedding = new.second_embedding, second_tokens = new.second_tokens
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
    SELECT v.embedding, v.tokens, v.second_embedding, v.second_tokens, p.space
    FROM stash.vectors v
    JOIN stash.passages p USING (namespace_id, record_id, start)
    JOIN stash.records r ON (r.namespace_id, r.id) = (v.namespace_id, v.record_id)
    WHERE (v.namespace_id, v.record_id, v.start) = (:namespace_id, given.id, 0)
      AND (v.embedding IS NOT NULL AND r.content = given.text
           AND p.length = length(given.text)) IS TRUE
    OFFSET 0
) AS v;

-- name: similar
SELECT * FROM stash.similar(:namespace_id, :ids, :kind, :limit);
