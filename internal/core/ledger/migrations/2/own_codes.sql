ALTER TABLE orders MODIFY coupon_code VARBINARY(64) NULL;
ALTER TABLE coupons MODIFY code VARBINARY(64) NOT NULL;

-- An item's own codes are the rows of its supply, which is 0 until the first upload. They
-- are given out by serial, so giving one out writes nothing here.
CREATE TABLE IF NOT EXISTS own_codes (
  supply BIGINT NOT NULL,
  serial BIGINT NOT NULL,
  code   VARBINARY(64) NOT NULL,
  -- What the code has in common with the ways to type it.
  loose  VARBINARY(64) NOT NULL,
  PRIMARY KEY (supply, serial),
  UNIQUE KEY by_code (loose, code)
) ENGINE = InnoDB;

ALTER TABLE items ADD COLUMN code_supply BIGINT NOT NULL DEFAULT 0, ADD COLUMN codes_uploaded BIGINT NOT NULL DEFAULT 0,
  ADD COLUMN codes_issued BIGINT NOT NULL DEFAULT 0, ADD COLUMN codes_reserved BIGINT NOT NULL DEFAULT 0;

-- The supplies of items that were dropped before any order. Their codes are yet to be deleted.
CREATE TABLE IF NOT EXISTS dropped_supplies (
  supply BIGINT NOT NULL PRIMARY KEY
) ENGINE = InnoDB;
