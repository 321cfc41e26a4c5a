-- name: term_statistics
SELECT * FROM stash.term_statistics(:namespace_ids, :terms);

-- name: candidates
SELECT * FROM stash.candidates(
    stash.pool(
        :namespace_ids, :size, stash.filter(:labels::text::tsquery, :metadata), :span, :periods,
        :expressions::text[]::tsquery[], :loose::text::tsquery,
        :vector, :space, :remote_sketch, :breadth, :whole
    ),
    stash.filter(:labels::text::tsquery, :metadata), :span, :as_of, :history,
    :words::text[]::tsquery[], :shares, :any_word::text::tsquery, :voice, :seeks, :periods,
    :vector, :space, :remote_vector, :remote_sketch, :seeds, :surrounded, :reach, :whole
);

-- name: shown_as
SELECT * FROM stash.shown_as(:namespace_ids, :ids, :starts);
