-- The sums of an item's orders of each status, so that a report reads no order.
-- coupons counts those that the orders get once they are confirmed.
CREATE TABLE IF NOT EXISTS order_sums (
  activity_id VARBINARY(64) NOT NULL,
  item_id     VARBINARY(64) NOT NULL,
  status      VARBINARY(16) NOT NULL,
  orders      BIGINT NOT NULL,
  units       BIGINT NOT NULL,
  -- Wide, so that no sum of amounts can make the database refuse an order.
  amount      DECIMAL(30) NOT NULL,
  coupons     BIGINT NOT NULL,
  PRIMARY KEY (activity_id, item_id, status)
) ENGINE = InnoDB;

REPLACE INTO order_sums (activity_id, item_id, status, orders, units, amount, coupons)
  SELECT activity_id, item_id, status, COUNT(*), SUM(quantity), SUM(amount), COUNT(coupon_value) FROM orders GROUP BY activity_id, item_id, status;

-- The claims that won, and the orders that were confirmed, in each second since 1970.
CREATE TABLE IF NOT EXISTS timeline (
  activity_id VARBINARY(64) NOT NULL,
  at          BIGINT NOT NULL,
  claims      BIGINT NOT NULL DEFAULT 0,
  sales       BIGINT NOT NULL DEFAULT 0,
  PRIMARY KEY (activity_id, at)
) ENGINE = InnoDB;

REPLACE INTO timeline (activity_id, at, claims)
  SELECT activity_id, TIMESTAMPDIFF(SECOND, '1970-01-01', claimed_at) AS second_of, COUNT(*) FROM orders GROUP BY activity_id, second_of;

INSERT INTO timeline (activity_id, at, sales)
  SELECT * FROM (SELECT activity_id AS id, TIMESTAMPDIFF(SECOND, '1970-01-01', confirmed_at) AS second_of, COUNT(*) AS confirmed
    FROM orders WHERE confirmed_at IS NOT NULL GROUP BY activity_id, second_of) AS counted
  ON DUPLICATE KEY UPDATE sales = confirmed;
