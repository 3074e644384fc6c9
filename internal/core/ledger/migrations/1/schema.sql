-- Ids are VARBINARY because they compare byte for byte. Times are UTC.

CREATE TABLE IF NOT EXISTS activities (
  id               VARBINARY(64) NOT NULL PRIMARY KEY,
  source           VARBINARY(16) NOT NULL,
  code             VARBINARY(64) NOT NULL,
  secret           VARBINARY(64) NOT NULL,
  spec             MEDIUMBLOB NOT NULL,
  revision         BIGINT NOT NULL,
  -- An edit that the gate has yet to accept. Its number is last_revision.
  pending          MEDIUMBLOB NULL,
  last_revision    BIGINT NOT NULL,
  refused_revision BIGINT NOT NULL,
  refusal_code     VARBINARY(32) NOT NULL,
  refusal_detail   VARBINARY(512) NOT NULL,
  epoch            BIGINT NOT NULL,
  rebuild_wanted   BOOLEAN NOT NULL,
  -- Redis may not reflect this row yet.
  unsettled        BOOLEAN NOT NULL,
  over_at          DATETIME(3) NOT NULL,
  archived_at      DATETIME(3) NULL,
  KEY by_unsettled (unsettled),
  KEY by_archiving (archived_at, over_at)
) ENGINE = InnoDB;

-- While an edit is pending either revision may be in force, so stock and
-- capacity are the higher of the two, and firm_stock the lower.
CREATE TABLE IF NOT EXISTS items (
  activity_id VARBINARY(64) NOT NULL,
  id          VARBINARY(64) NOT NULL,
  stock       BIGINT NOT NULL,
  firm_stock  BIGINT NOT NULL,
  capacity    BIGINT NOT NULL,
  held        BIGINT NOT NULL DEFAULT 0,
  sold        BIGINT NOT NULL DEFAULT 0,
  orders      BIGINT NOT NULL DEFAULT 0,
  version     BIGINT NOT NULL DEFAULT 0,
  PRIMARY KEY (activity_id, id),
  CONSTRAINT no_oversell CHECK (held >= 0 AND sold >= 0 AND sold <= stock AND held + sold <= capacity)
) ENGINE = InnoDB;

-- Every index here is paid for by every win, so what only some orders need
-- (a deadline, a coupon code) is indexed in a table of its own.
CREATE TABLE IF NOT EXISTS orders (
  id                BIGINT NOT NULL PRIMARY KEY,
  activity_id       VARBINARY(64) NOT NULL,
  item_id           VARBINARY(64) NOT NULL,
  shopper_id        VARBINARY(128) NOT NULL,
  -- The item, or '' under limit_scope activity. NULL once the order has ended.
  slot              VARBINARY(64) NULL,
  quantity          INT NOT NULL,
  amount            BIGINT NOT NULL,
  currency          BINARY(3) NOT NULL,
  status            VARBINARY(16) NOT NULL,
  claimed_at        DATETIME(3) NOT NULL,
  pay_by            DATETIME(3) NULL,
  payment_id        VARBINARY(255) NULL,
  confirmed_at      DATETIME(3) NULL,
  closed_at         DATETIME(3) NULL,
  closed_by         VARBINARY(16) NULL,
  restocked         BOOLEAN NOT NULL DEFAULT FALSE,
  coupon_code       VARBINARY(32) NULL,
  coupon_value      BIGINT NULL,
  coupon_expires_at DATETIME(3) NULL,
  redeemed_at       DATETIME(3) NULL,
  coupon_reference  VARBINARY(255) NULL,
  -- Filler, which an unpaid order gives up when it ends. A row that had to grow
  -- would split its full page, and make a mass expiry twice as slow.
  room              VARBINARY(16) NULL,
  UNIQUE KEY one_live_order (shopper_id, activity_id, slot),
  KEY by_activity (activity_id, id)
) ENGINE = InnoDB;

-- A row for each unpaid order.
CREATE TABLE IF NOT EXISTS holds (
  order_id    BIGINT NOT NULL PRIMARY KEY,
  activity_id VARBINARY(64) NOT NULL,
  item_id     VARBINARY(64) NOT NULL,
  expires_at  DATETIME(3) NOT NULL,
  KEY by_expiry (expires_at)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS coupons (
  code     VARBINARY(32) NOT NULL PRIMARY KEY,
  order_id BIGINT NOT NULL
) ENGINE = InnoDB;

-- Successful payments. The order id is text, as it may be no order's.
CREATE TABLE IF NOT EXISTS payments (
  payment_id  VARBINARY(255) NOT NULL PRIMARY KEY,
  order_id    VARBINARY(255) NOT NULL,
  activity_id VARBINARY(64) NOT NULL,
  amount      BIGINT NOT NULL,
  currency    BINARY(3) NOT NULL,
  outcome     VARBINARY(16) NOT NULL,
  reason      VARBINARY(32) NOT NULL,
  received_at DATETIME(3) NOT NULL,
  settled_at  DATETIME(3) NULL,
  KEY by_activity (activity_id),
  KEY by_outcome (outcome, settled_at)
) ENGINE = InnoDB;

-- What the gate has yet to hear: the items whose counts changed, and releases.
CREATE TABLE IF NOT EXISTS gate_changes (
  id          BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  activity_id VARBINARY(64) NOT NULL,
  content     MEDIUMBLOB NOT NULL
) ENGINE = InnoDB;

-- A row is a run of events that ends at last_id: either one event for each of
-- order_ids (8 bytes each, big-endian), or a single event kept whole.
CREATE TABLE IF NOT EXISTS events (
  last_id   BIGINT NOT NULL PRIMARY KEY,
  type      VARBINARY(32) NOT NULL,
  at        DATETIME(3) NOT NULL,
  order_ids BLOB NULL,
  whole     BLOB NULL
) ENGINE = InnoDB;

-- Positions in the feed: 'head' is the last event, 'webhook' the last one pushed.
CREATE TABLE IF NOT EXISTS positions (
  name         VARBINARY(16) NOT NULL PRIMARY KEY,
  event_id     BIGINT NOT NULL,
  owner        VARBINARY(512) NULL,
  leased_until DATETIME(3) NULL
) ENGINE = InnoDB;

INSERT INTO positions (name, event_id) VALUES ('head', 0), ('webhook', 0)
ON DUPLICATE KEY UPDATE name = name;

-- Messages that could not be stored. One with no retry_at is a dead letter.
CREATE TABLE IF NOT EXISTS failed_messages (
  id        BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  digest    BINARY(32) NOT NULL,
  body      MEDIUMBLOB NOT NULL,
  error     BLOB NOT NULL,
  attempts  INT NOT NULL,
  failed_at DATETIME(3) NOT NULL,
  retry_at  DATETIME(3) NULL,
  UNIQUE KEY by_digest (digest),
  KEY by_retry (retry_at)
) ENGINE = InnoDB;

-- The wins in those messages. They count as held until they are orders.
CREATE TABLE IF NOT EXISTS parked_claims (
  order_id    BIGINT NOT NULL PRIMARY KEY,
  message_id  BIGINT NOT NULL,
  activity_id VARBINARY(64) NOT NULL,
  item_id     VARBINARY(64) NOT NULL,
  shopper_id  VARBINARY(128) NOT NULL,
  quantity    INT NOT NULL,
  KEY by_message (message_id),
  KEY by_activity (activity_id)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS accounts (
  username      VARBINARY(256) NOT NULL PRIMARY KEY,
  shopper_id    VARBINARY(128) NOT NULL,
  password_hash VARBINARY(255) NOT NULL,
  created_at    DATETIME(3) NOT NULL
) ENGINE = InnoDB;
