-- The sums that a report is made of, so that it reads no order. One table lets one statement add to them all.
-- With at = 0, a row sums up an item's orders of a status. coupons counts those that they get once confirmed.
-- Any other row has no item, and counts the orders that became queued or confirmed in that second since 1970.
CREATE TABLE IF NOT EXISTS order_sums (
  activity_id VARBINARY(64) NOT NULL,
  at          BIGINT NOT NULL,
  item_id     VARBINARY(64) NOT NULL DEFAULT '',
  status      VARBINARY(16) NOT NULL,
  orders      BIGINT NOT NULL,
  units       BIGINT NOT NULL DEFAULT 0,
  -- Wide, so that no sum of amounts can make the database refuse an order.
  amount      DECIMAL(30) NOT NULL DEFAULT 0,
  coupons     BIGINT NOT NULL DEFAULT 0,
  PRIMARY KEY (activity_id, at, item_id, status)
) ENGINE = InnoDB;

REPLACE INTO order_sums (activity_id, at, item_id, status, orders, units, amount, coupons)
  SELECT activity_id, 0, item_id, status, COUNT(*), SUM(quantity), SUM(amount), COUNT(coupon_value) FROM orders GROUP BY activity_id, item_id, status;

REPLACE INTO order_sums (activity_id, at, status, orders)
  SELECT activity_id, TIMESTAMPDIFF(SECOND, '1970-01-01', claimed_at) AS second_of, 'queued', COUNT(*) FROM orders GROUP BY activity_id, second_of;

REPLACE INTO order_sums (activity_id, at, status, orders)
  SELECT activity_id, TIMESTAMPDIFF(SECOND, '1970-01-01', confirmed_at) AS second_of, 'confirmed', COUNT(*)
    FROM orders WHERE confirmed_at IS NOT NULL GROUP BY activity_id, second_of;
