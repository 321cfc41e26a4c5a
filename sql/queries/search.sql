-- name: term_statistics
SELECT * FROM stash.term_statistics(:namespace_ids, :terms);

-- name: latest_offset
SELECT latest.utc_offset FROM unnest(:namespace_ids::bigint[]) AS covered (id), LATERAL (
    SELECT id, utc_offset FROM stash.episodes
    WHERE namespace_id = covered.id AND utc_offset IS NOT NULL ORDER BY id DESC LIMIT 1
) AS latest
ORDER BY latest.id DESC LIMIT 1;

-- name: candidates
SELECT * FROM stash.candidates(
    stash.pool(
        :namespace_ids, :size, stash.filter(:speaker, :session, :source, :tags, :metadata, :kinds),
        :span, :periods_and_after, :expressions::text[]::tsquery[], :loose::text::tsquery,
        :vector, :space, :second_sketch, :breadth, :whole
    ),
    stash.filter(:speaker, :session, :source, :tags, :metadata, :kinds), :span, :as_of, :history,
    :words::text[]::tsquery[], :shares, :any_word::text::tsquery, :voice, :seeks,
    :periods, :periods_and_after,
    :vector, :space, :second_vector, :second_sketch, :seeds, :surrounded, :reach, :whole
);

-- name: listed
SELECT * FROM stash.listed(
    :namespace_ids, stash.filter(:speaker, :session, :source, :tags, :metadata, :kinds),
    :span, :as_of, :history, :periods, :occurred, :now, :future, :voice, :most
);

-- name: shown_as
SELECT * FROM stash.shown_as(:namespace_ids, :ids, :starts);

-- name: texts
-- Passages as a reranker reads them, in the order given. A short turn follows the end of the last.
SELECT wanted.place::int - 1 AS place,
       concat_ws(' ', right(before.content, :context), substr(r.content, p.start + 1, p.length)) AS text
FROM unnest(:namespace_ids::bigint[], :ids::bigint[], :starts::int[])
     WITH ORDINALITY AS wanted (namespace_id, id, start, place)
CROSS JOIN LATERAL (
    SELECT * FROM stash.passages
    WHERE (namespace_id, record_id, start) = (wanted.namespace_id, wanted.id, wanted.start) OFFSET 0
) AS p
CROSS JOIN LATERAL (
    SELECT content FROM stash.live WHERE (namespace_id, id) = (p.namespace_id, p.record_id) OFFSET 0
) AS r
LEFT JOIN LATERAL (
    SELECT earlier.content
    FROM (
        SELECT record_id FROM stash.passages
        WHERE p.thread = ANY (:conversations) AND p.start = 0 AND p.length < :context
          AND (namespace_id, thread, start) = (p.namespace_id, p.thread, 0)
          AND (occurred_at, record_id) < (p.occurred_at, p.record_id)
          AND occurred_at > p.occurred_at - interval '6 hours'
        ORDER BY occurred_at DESC, record_id DESC LIMIT 1
    ) AS turn, LATERAL (
        SELECT content FROM stash.live
        WHERE (namespace_id, id) = (p.namespace_id, turn.record_id) AND (status = 'current') IS TRUE
        OFFSET 0
    ) AS earlier
) AS before ON true
ORDER BY wanted.place;
