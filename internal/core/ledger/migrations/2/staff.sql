-- A revoked key has no row. digest is the SHA-256 of its token.
CREATE TABLE IF NOT EXISTS staff_keys (
  id         BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  digest     BINARY(32) NOT NULL,
  name       VARBINARY(400) NOT NULL,
  role       VARBINARY(16) NOT NULL,
  created_at DATETIME(3) NOT NULL,
  expires_at DATETIME(3) NULL
) ENGINE = InnoDB;

-- Every change by staff or by a poll. Only an erasure rewrites a row, and nothing deletes one.
CREATE TABLE IF NOT EXISTS staff_log (
  id          BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  at          DATETIME(3) NOT NULL,
  actor       VARBINARY(400) NOT NULL,
  key_id      BIGINT NOT NULL,
  action      VARBINARY(32) NOT NULL,
  target      VARBINARY(255) NOT NULL,
  activity_id VARBINARY(64) NOT NULL,
  currency    VARBINARY(3) NOT NULL,
  changes     MEDIUMBLOB NOT NULL,
  reason      BLOB NULL,
  KEY by_actor (actor),
  KEY by_target (target),
  KEY by_activity (activity_id)
) ENGINE = InnoDB;

-- Who made the pending edit, as JSON. Its line is written when the gate accepts it.
ALTER TABLE activities ADD COLUMN pending_author BLOB NULL;
