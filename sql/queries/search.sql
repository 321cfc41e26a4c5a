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
