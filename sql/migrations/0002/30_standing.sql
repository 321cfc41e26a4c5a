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
    sketch bit(384),
    PRIMARY KEY (namespace_id, id),
    FOREIGN KEY (namespace_id, id) REFERENCES stash.records ON DELETE CASCADE
);

CREATE FUNCTION stash.tier(pinned boolean, category text) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN pinned THEN 0 WHEN category IN ('health', 'rule') THEN 1 ELSE 2 END;

-- It holds all that ranking reads, so that the embeddings stay on disk.
CREATE INDEX standing_by_tier ON stash.standing (namespace_id, stash.tier(pinned, category))
    INCLUDE (id, weight, category, pinned, is_repeated, sketch) WHERE weight >= 0;
CREATE INDEX standing_by_wording ON stash.records (namespace_id, hashtext(lower(content)))
    WHERE kind = 'standing';

CREATE VIEW stash.standing_details AS
SELECT namespace_id, id, category, weight, pinned FROM stash.standing;

-- An erased statement leaves the worker no words by which to find what it had repeated.
CREATE FUNCTION stash.on_standing_erased() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE stash.standing SET is_repeated = false
    WHERE namespace_id = OLD.namespace_id AND is_repeated AND id = (
        SELECT id FROM stash.records
        WHERE namespace_id = OLD.namespace_id AND kind = 'standing' AND forgotten_at IS NULL
          AND hashtext(lower(content)) = hashtext(lower(OLD.content))
        ORDER BY occurred_at DESC, id DESC LIMIT 1
    );
    RETURN NULL;
END $$;

CREATE TRIGGER unmark_repeat AFTER DELETE ON stash.records
FOR EACH ROW WHEN (OLD.kind = 'standing') EXECUTE FUNCTION stash.on_standing_erased();
