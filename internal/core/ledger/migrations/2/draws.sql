-- An activity's draw. It goes by the activity's code, which tells it from that of
-- a deleted one with the same id. Each part is written once, and never changes.
CREATE TABLE IF NOT EXISTS draws (
  activity_code  VARBINARY(64) NOT NULL PRIMARY KEY,
  activity_id    VARBINARY(64) NOT NULL,
  secret         BINARY(64) NOT NULL,
  -- The beacon's chain: NULL for none, and '' until the beacon has named it.
  chain          VARBINARY(64) NULL,
  chain_info     BLOB NULL,
  entries        BIGINT NULL,
  entries_sha256 VARBINARY(64) NOT NULL DEFAULT '',
  sealed_at      DATETIME(3) NULL,
  signature      VARBINARY(96) NOT NULL DEFAULT '',
  randomness     VARBINARY(64) NOT NULL DEFAULT '',
  drawn_at       DATETIME(3) NULL,
  -- When its next step is due, as of the activity's revision. NULL if there is none.
  due_at         DATETIME(3) NULL,
  revision       BIGINT NOT NULL,
  delay          VARBINARY(512) NOT NULL DEFAULT '',
  KEY by_due (due_at)
) ENGINE = InnoDB;

-- A draw's two lists, in pages from 0, so that anyone can fetch them cheaply: 'entries'
-- is the sealed text, and 'order' the drawn ids (8 bytes each, big-endian).
CREATE TABLE IF NOT EXISTS draw_pages (
  activity_code VARBINARY(64) NOT NULL,
  list          VARBINARY(8) NOT NULL,
  number        INT NOT NULL,
  content       MEDIUMBLOB NOT NULL,
  PRIMARY KEY (activity_code, list, number)
) ENGINE = InnoDB;
