-- The part of a payment that is not for its order.
ALTER TABLE payments ADD COLUMN extra_amount BIGINT NOT NULL DEFAULT 0;

-- The payments for an order that are, or were, due back. An index on all payments would slow each of them.
CREATE TABLE IF NOT EXISTS refunds_due (
  order_id   BIGINT NOT NULL,
  payment_id VARBINARY(255) NOT NULL,
  PRIMARY KEY (order_id, payment_id)
) ENGINE = InnoDB;

INSERT IGNORE INTO refunds_due (order_id, payment_id)
  SELECT CAST(order_id AS SIGNED), payment_id FROM payments WHERE outcome = 'refund_due' AND reason <> 'unknown_order';

ALTER TABLE orders ADD COLUMN refund_reason VARBINARY(1200) NULL;

-- Filler enough for what a payment adds to its order: the payment's id, a time and a coupon's code.
ALTER TABLE orders MODIFY room VARBINARY(64) NULL;
