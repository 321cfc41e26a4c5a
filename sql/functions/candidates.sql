-- From a pool of passages to what ranking reads. search.sql has the conventions.

-- Whether a search with these options may show a record.
CREATE FUNCTION stash.shown(
    kind text, status text, occurred_at timestamptz, valid_until timestamptz,
    span tstzrange, as_of timestamptz, history boolean
) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN (occurred_at <@ span) IS NOT FALSE AND CASE
    WHEN kind = 'claim' AND status = 'promoted' THEN false
    WHEN history OR kind = 'fact' AND status = 'superseded' THEN true
    ELSE status NOT IN ('superseded', 'expired') OR (valid_until > as_of) IS TRUE
END;

-- What ranking looks at. The pool's best passages by a cheap score are the seeds; with them come
-- the turns around the very best, and the episodes that facts among them rest on.
CREATE FUNCTION stash.candidates(
    pool tid[], labels tsquery, span tstzrange, as_of timestamptz, history boolean,
    words tsquery[], shares real[], any_word tsquery, named text, sought integer,
    periods tstzmultirange, periods_and_after tstzmultirange,
    asked halfvec, model text, second_asked halfvec, second_near varbit,
    most integer, most_surrounded integer, reach integer, whole boolean
) RETURNS TABLE (
    namespace_id bigint, record_id bigint, start integer, length integer, traits integer,
    thread bigint, voice text, occurred double precision, matched bigint, tokens bytea,
    cosine double precision, second_cosine double precision,
    earlier bigint[], later bigint[], sources bigint[], second_tokens bytea, tells_of_period boolean
) LANGUAGE plpgsql STABLE SET enable_bitmapscan = off AS $$
#variable_conflict use_column
DECLARE
    near varbit := binary_quantize(asked);
    is_foreign constant integer := 32;
    -- The cheap score. The query's terms are worth 1 in all, and the rest are set against that.
    -- They only choose what is ranked, so they were set by hand to keep the evidence among it.
    meaning_weight constant float8 := 3;
    second_model_share constant float8 := 2 / 3.0;
    -- The share of bits in which unrelated sketches differ, for a passage that has none yet.
    unrelated constant float8 := 0.42;
    speaker_bonus constant float8 := 0.16;
    period_bonus constant float8 := 0.5;
    answer_type_bonus constant float8 := 0.2;
    later_passage_penalty constant float8 := 0.1;
    length_weight constant float8 := 0.07;
    typical_length constant float8 := 120;
    -- How much a turn gains of what the turn before, those nearby and its day's best have more.
    previous_weight constant float8 := 0.15;
    nearby_weight constant float8 := 0.2;
    conversation_weight constant float8 := 0.35;
BEGIN
    RETURN QUERY
    WITH alone AS (
        SELECT namespace_id, record_id, start, occurred_at,
               CASE WHEN voice IS NOT NULL THEN thread END AS thread,
               date_bin('1 day', occurred_at, 'epoch') AS day,
               CASE WHEN terms @@ any_word THEN (
                   SELECT sum(share) FROM unnest(words, shares) AS w (word, share)
                   WHERE terms @@ word
               ) ELSE 0 END
               - meaning_weight * CASE
                   WHEN space = model AND second_sketch IS NOT NULL AND traits & is_foreign > 0
                   THEN (second_sketch <~> second_near) / 768
                   WHEN space = model AND second_sketch IS NOT NULL
                   THEN (1 - second_model_share) * (sketch <~> near) / 384
                        + second_model_share * (second_sketch <~> second_near) / 768
                   ELSE coalesce((sketch <~> near) / 384, unrelated) END AS match,
               CASE WHEN voice = named THEN speaker_bonus ELSE 0 END
               + CASE WHEN occurred_at <@ periods_and_after OR told && periods
                      THEN period_bonus ELSE 0 END
               + CASE WHEN traits & sought > 0 THEN answer_type_bonus ELSE 0 END
               + CASE WHEN voice IS NULL THEN 0
                      WHEN start > 0 THEN -later_passage_penalty
                      ELSE length_weight * ln(length / typical_length) END AS bonus
        FROM stash.passages p
        -- A derived record's time can move, so only the record has it.
        WHERE ctid = ANY (pool) AND (span IS NULL OR occurred_at IS NOT NULL OR (
            SELECT r.occurred_at <@ span FROM stash.records r
            WHERE (r.namespace_id, r.id) = (p.namespace_id, p.record_id)))
        -- Otherwise `match` is worked out again for each place that names it below.
        OFFSET 0
    ), in_context AS (
        SELECT namespace_id, record_id, start, thread, occurred_at,
               match + bonus + CASE WHEN thread IS NULL THEN 0 ELSE
                   previous_weight * (greatest(match, lag(match) OVER turns) - match)
                   + nearby_weight * (greatest(match, lag(match) OVER turns, lag(match, 2) OVER turns,
                                               lead(match) OVER turns) - match)
                   + conversation_weight * (max(match) OVER turns - match)
               END AS score
        FROM alone
        WINDOW turns AS (PARTITION BY thread, day ORDER BY occurred_at, record_id, start
                         ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
        ORDER BY score DESC, record_id DESC
        LIMIT CASE WHEN NOT whole THEN 3 * most END
    ), ordered AS (
        -- A long record may not fill the page with its own passages.
        SELECT * FROM (
            SELECT *, row_number() OVER (PARTITION BY record_id ORDER BY score DESC) AS place
            FROM in_context
        ) AS placed
        WHERE place <= 2 ORDER BY score DESC, record_id DESC
    ), seeds AS (
        SELECT o.*, r.kind, row_number() OVER () AS rank
        FROM ordered o, LATERAL (
            SELECT r.kind FROM stash.live r
            WHERE (r.namespace_id, r.id) = (o.namespace_id, o.record_id)
              AND stash.shown(r.kind, r.status, r.occurred_at, r.valid_until, span, as_of, history)
            OFFSET 0
        ) AS r
        LIMIT most
    ), surrounded AS (
        SELECT namespace_id, record_id,
               ARRAY(SELECT p.record_id FROM stash.passages p
                     WHERE (p.namespace_id, p.thread, p.start) = (s.namespace_id, s.thread, 0)
                       AND (p.occurred_at, p.record_id) < (s.occurred_at, s.record_id)
                     ORDER BY p.occurred_at DESC, p.record_id DESC
                     LIMIT CASE WHEN rank <= most_surrounded THEN reach ELSE 1 END) AS earlier,
               ARRAY(SELECT p.record_id FROM stash.passages p
                     WHERE (p.namespace_id, p.thread, p.start) = (s.namespace_id, s.thread, 0)
                       AND (p.occurred_at, p.record_id) > (s.occurred_at, s.record_id)
                     ORDER BY p.occurred_at, p.record_id
                     LIMIT CASE WHEN rank <= most_surrounded THEN reach ELSE 0 END) AS later
        FROM seeds s WHERE thread IS NOT NULL AND place = 1
    ), facts AS (
        SELECT namespace_id, record_id, ARRAY(
            SELECT source_id FROM stash.sources s
            WHERE (s.namespace_id, s.record_id) = (f.namespace_id, f.record_id)
              AND s.withheld_for IS NULL
            ORDER BY source_id DESC LIMIT 3
        ) AS sources
        FROM seeds f WHERE kind = 'fact' AND place = 1
    ), wanted AS (
        SELECT namespace_id, record_id, start FROM seeds
        UNION SELECT namespace_id, record_id, 0 FROM seeds WHERE start > 0
        UNION SELECT namespace_id, unnest(earlier || later), 0 FROM surrounded
        UNION SELECT namespace_id, unnest(sources), 0 FROM facts
    )
    SELECT w.namespace_id, w.record_id, w.start, p.length, p.traits, p.thread, p.voice,
           date_part('epoch', r.occurred_at),
           CASE WHEN p.terms @@ any_word THEN (
               SELECT bit_or(1::bigint << (place - 1)::integer)
               FROM unnest(words) WITH ORDINALITY AS q (word, place) WHERE p.terms @@ word
           ) ELSE 0 END,
           v.tokens, -(v.embedding <#> asked),
           CASE WHEN p.space = model
                 AND vector_dims(v.second_embedding) = vector_dims(second_asked)
                THEN -(v.second_embedding <#> second_asked) END,
           s.earlier, s.later, f.sources, CASE WHEN p.space = model THEN v.second_tokens END,
           CASE WHEN p.told && periods THEN stash.tells_of(p.told, periods) ELSE false END
    FROM wanted w
    LEFT JOIN surrounded s USING (namespace_id, record_id)
    LEFT JOIN facts f USING (namespace_id, record_id),
    LATERAL (
        SELECT * FROM stash.passages p
        WHERE (p.namespace_id, p.record_id, p.start) = (w.namespace_id, w.record_id, w.start)
          AND (p.terms @@ labels) IS NOT FALSE
        OFFSET 0
    ) AS p,
    LATERAL (
        SELECT r.occurred_at FROM stash.live r
        WHERE (r.namespace_id, r.id) = (w.namespace_id, w.record_id)
          AND stash.shown(r.kind, r.status, r.occurred_at, r.valid_until, span, as_of, history)
        OFFSET 0
    ) AS r,
    LATERAL (
        SELECT * FROM stash.vectors v
        WHERE (v.namespace_id, v.record_id, v.start) = (w.namespace_id, w.record_id, w.start)
        OFFSET 0
    ) AS v;
END $$;
