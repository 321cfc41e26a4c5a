-- A sentence that an agent should know without asking. The record's content is the sentence, and
-- it cites its episode. A pin of a lesson, a pattern or a summary cites that, without a quote.
--
-- Its status is 'current', or 'dismissed' if a person took it off the profile. Whether it has been
-- outdated is not stored here: stash.outdated_in says so when it is read.
CREATE TABLE stash.standing (
    namespace_id bigint NOT NULL,
    id bigint NOT NULL,
    -- How sure the worker was, and of what. A sentence that is only pinned has no category.
    weight double precision NOT NULL DEFAULT 0,
    category text,
    pinned boolean NOT NULL DEFAULT false,
    -- The worker fills these in. A sentence that was said again later ranks last in its tier.
    is_repeated boolean,
    embedding halfvec(384),
    PRIMARY KEY (namespace_id, id),
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE FUNCTION stash.tier(pinned boolean, category text) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN pinned THEN 0 WHEN category IN ('health', 'rule') THEN 1 ELSE 2 END;

-- It holds all that ranking reads, so that the embeddings stay on disk.
CREATE INDEX standing_by_tier ON stash.standing (namespace_id, stash.tier(pinned, category))
    INCLUDE (id, weight, category, pinned, is_repeated) WHERE weight >= 0;
CREATE INDEX standing_by_wording ON stash.records (namespace_id, hashtext(lower(content)))
    WHERE kind = 'standing';

CREATE VIEW stash.standing_details AS
SELECT namespace_id, id, category, weight, pinned FROM stash.standing;

-- A standing statement as it is shown, unless it or its source is gone, dismissed or corrected.
CREATE FUNCTION stash.standing_statement(home bigint, statement bigint)
RETURNS TABLE (namespace text, episode_id bigint, content text, occurred_at timestamptz,
               created_at timestamptz, speaker text)
LANGUAGE sql STABLE AS $$
    SELECT r.namespace::text, source.id, coalesce(s.quote, source.content), source.occurred_at,
           r.created_at,
           (SELECT speaker FROM stash.episodes WHERE (namespace_id, id) = (home, source.id))
    FROM (SELECT * FROM stash.live WHERE (namespace_id, id) = (home, statement) OFFSET 0) r, (
        SELECT * FROM stash.sources
        WHERE (namespace_id, record_id) = (home, statement) AND withheld_for IS NULL OFFSET 0
    ) s, LATERAL (
        SELECT * FROM stash.live WHERE (namespace_id, id) = (home, s.source_id) OFFSET 0
    ) source
    WHERE r.status = 'current' AND source.status = 'current'
$$;
