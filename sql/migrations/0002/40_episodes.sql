ALTER TABLE stash.episodes
    -- The caller's own small JSON object.
    ADD COLUMN metadata jsonb,
    -- Minutes east of UTC on the caller's clock, so that "yesterday" counts from their day.
    ADD COLUMN utc_offset smallint;
