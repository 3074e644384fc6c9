-- coupon_terms is the JSON of terms that are more than a value and an expiry. coupon_series is
-- the activity's when the order was confirmed, with NULL for 0. Each coupon change starts a new one.
ALTER TABLE orders ADD COLUMN coupon_terms VARBINARY(255) NULL, ADD COLUMN coupon_series INT NULL;
ALTER TABLE activities ADD COLUMN coupon_series INT NOT NULL DEFAULT 0;

-- The codes of an order after its first, a line each.
CREATE TABLE IF NOT EXISTS further_codes (
  order_id BIGINT NOT NULL PRIMARY KEY,
  codes    BLOB NOT NULL
) ENGINE = InnoDB;

-- A row for each coupon that is spent. It replaces orders.coupon_reference, and
-- orders.redeemed_at is left to say when an order's first coupon was spent as of its refund.
CREATE TABLE IF NOT EXISTS redemptions (
  order_id    BIGINT NOT NULL,
  number      SMALLINT NOT NULL,
  activity_id VARBINARY(64) NOT NULL,
  item_id     VARBINARY(64) NOT NULL,
  reference   VARBINARY(255) NOT NULL,
  redeemed_at DATETIME(3) NOT NULL,
  order_total BIGINT NULL,
  discount    BIGINT NOT NULL,
  PRIMARY KEY (order_id, number),
  KEY by_item (activity_id, item_id, discount, order_total)
) ENGINE = InnoDB;

INSERT IGNORE INTO redemptions (order_id, number, activity_id, item_id, reference, redeemed_at, discount)
  SELECT id, 0, activity_id, item_id, coupon_reference, redeemed_at, coupon_value FROM orders WHERE coupon_reference IS NOT NULL;

-- Each row extends the item's coupons of that series and earlier ones, or with no expiry voids them.
CREATE TABLE IF NOT EXISTS coupon_changes (
  activity_id VARBINARY(64) NOT NULL,
  item_id     VARBINARY(64) NOT NULL,
  series      INT NOT NULL,
  at          DATETIME(3) NOT NULL,
  expires_at  DATETIME(3) NULL,
  PRIMARY KEY (activity_id, series)
) ENGINE = InnoDB;
