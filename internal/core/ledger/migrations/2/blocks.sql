CREATE TABLE IF NOT EXISTS blocks (
  shopper_id VARBINARY(128) NOT NULL PRIMARY KEY,
  shard      TINYINT NOT NULL,
  reason     VARBINARY(1200) NULL,
  blocked_at DATETIME(3) NOT NULL,
  KEY by_shard (shard)
) ENGINE = InnoDB;

-- A shard's version rises with every change to its blocks. Each change locks row 0 first.
CREATE TABLE IF NOT EXISTS block_shards (
  shard   TINYINT NOT NULL PRIMARY KEY,
  version BIGINT NOT NULL
) ENGINE = InnoDB;

INSERT IGNORE INTO block_shards (shard, version) VALUES (0, 0);
