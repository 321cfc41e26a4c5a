-- Turns in a row that died, or lost their lease or connection, since a step last committed.
ALTER TABLE stash.leases ADD COLUMN stalls int NOT NULL DEFAULT 0;
