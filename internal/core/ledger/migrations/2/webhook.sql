-- How often an admin has moved the position, and why the next event was last not delivered.
ALTER TABLE positions ADD COLUMN moves BIGINT NOT NULL DEFAULT 0;
ALTER TABLE positions ADD COLUMN error BLOB NULL;
