ALTER TABLE stash.imports
    -- The ids of the records that it brought or found here already. A rollback leaves a record to
    -- another import that holds it.
    ADD COLUMN held int8multirange NOT NULL DEFAULT '{}',
    -- A hash of its files, options and destination, if the same import again would add nothing.
    ADD COLUMN fingerprint text;

CREATE INDEX imports_by_fingerprint ON stash.imports (fingerprint) WHERE fingerprint IS NOT NULL;
