-- The rejected orders that staff have seen to. The audit reports only the others.
CREATE TABLE IF NOT EXISTS acknowledged_rejections (
  order_id        BIGINT NOT NULL PRIMARY KEY,
  acknowledged_at DATETIME(3) NOT NULL
) ENGINE = InnoDB;
