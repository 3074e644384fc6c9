ALTER TABLE activities ADD COLUMN rehearsal BOOLEAN NOT NULL DEFAULT FALSE;

-- The last epoch of each rehearsal that was deleted. Copies of its wins may still arrive,
-- and must become neither dead letters nor orders of a new activity with the same id.
CREATE TABLE IF NOT EXISTS discarded_rehearsals (
  activity_id VARBINARY(64) NOT NULL PRIMARY KEY,
  epoch       BIGINT NOT NULL
) ENGINE = InnoDB;
