-- What is wrong with a polled activity's entry, as JSON. A sound one has no row.
CREATE TABLE IF NOT EXISTS upstream_reports (
  activity_id VARBINARY(64) NOT NULL PRIMARY KEY,
  report      MEDIUMBLOB NOT NULL
) ENGINE = InnoDB;

-- The pauses and the end of a polled activity that staff have deleted, for the
-- poll that creates it again.
CREATE TABLE IF NOT EXISTS kept_controls (
  activity_id VARBINARY(64) NOT NULL PRIMARY KEY,
  controls    MEDIUMBLOB NOT NULL
) ENGINE = InnoDB;
