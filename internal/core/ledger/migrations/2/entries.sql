-- No index but the key: every entry would pay for it, and only staff search.
CREATE TABLE IF NOT EXISTS entries (
  activity_id VARBINARY(64) NOT NULL,
  id          BIGINT NOT NULL,
  item_id     VARBINARY(64) NOT NULL,
  shopper_id  VARBINARY(128) NOT NULL,
  quantity    INT NOT NULL,
  price       BIGINT NOT NULL,
  entered_at  DATETIME(3) NOT NULL,
  -- Waiting also after the sale, when it reads as lost.
  status      VARBINARY(16) NOT NULL,
  reason      VARBINARY(16) NULL,
  order_id    BIGINT NULL,
  -- Waiting at the sealing, or so far. The draw's seed orders these, ahead of all others.
  in_draw     BOOLEAN NOT NULL,
  -- The gate's batch in which the entry joined. It orders the others, and then their ids do.
  place       BIGINT NOT NULL,
  -- Stored only after a rebuild or the sealing, so the line may have moved without it.
  late        BOOLEAN NOT NULL,
  -- The gate's batch that last changed the entry.
  epoch       BIGINT NOT NULL,
  serial      BIGINT NOT NULL,
  PRIMARY KEY (activity_id, id)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS entry_counts (
  activity_id VARBINARY(64) NOT NULL,
  item_id     VARBINARY(64) NOT NULL,
  status      VARBINARY(16) NOT NULL,
  entries     BIGINT NOT NULL,
  units       BIGINT NOT NULL,
  -- Those of the entries that were made at price 0.
  free        BIGINT NOT NULL,
  PRIMARY KEY (activity_id, item_id, status)
) ENGINE = InnoDB;

-- Whether the list of a draw's entries is final, and once they are drawn, the seed.
ALTER TABLE activities ADD COLUMN sealed BOOLEAN NOT NULL DEFAULT FALSE, ADD COLUMN seed VARBINARY(64) NOT NULL DEFAULT '';

-- The entry that an order from the line was granted to.
ALTER TABLE orders ADD COLUMN entry_id BIGINT NULL;
ALTER TABLE parked_claims ADD COLUMN entry_id BIGINT NOT NULL DEFAULT 0;
