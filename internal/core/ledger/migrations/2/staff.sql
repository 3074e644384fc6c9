-- A revoked key has no row. digest is the SHA-256 of its token.
CREATE TABLE IF NOT EXISTS staff_keys (
  id         BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  digest     BINARY(32) NOT NULL,
  name       VARBINARY(400) NOT NULL,
  role       VARBINARY(16) NOT NULL,
  created_at DATETIME(3) NOT NULL,
  expires_at DATETIME(3) NULL
) ENGINE = InnoDB;
