-- The claims on an item. The row of item '' has the visitors of the whole activity.
-- An activity goes by its code, which tells it from a deleted one with the same id.
CREATE TABLE IF NOT EXISTS demand (
  activity_code VARBINARY(64) NOT NULL,
  item_id       VARBINARY(64) NOT NULL,
  -- JSON: the answers by outcome, for each source that counted some.
  answers       MEDIUMBLOB NULL,
  -- The HyperLogLog of the tokens, and its estimate.
  sketch        BLOB NULL,
  visitors      BIGINT NOT NULL DEFAULT 0,
  sold_out_at   DATETIME(3) NULL,
  PRIMARY KEY (activity_code, item_id)
) ENGINE = InnoDB;
