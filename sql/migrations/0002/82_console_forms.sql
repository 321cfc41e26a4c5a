-- The forms that the console has just been sent, so that one sent twice is carried out once.
CREATE TABLE stash.console_forms (
    digest bytea PRIMARY KEY,
    expires_at timestamptz NOT NULL,
    -- The id of the record that it gave. Null while it runs.
    outcome text
);
