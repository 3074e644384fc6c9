-- Every title that an item has had, or with item '' the activity. It holds for the events after after_event.
CREATE TABLE IF NOT EXISTS titles (
  activity_id VARBINARY(64) NOT NULL,
  item_id     VARBINARY(64) NOT NULL,
  after_event BIGINT NOT NULL,
  title       VARBINARY(1200) NOT NULL,
  -- The activity's, repeated here since every order is shown with its titles and this mark.
  rehearsal   BOOLEAN NOT NULL DEFAULT FALSE,
  PRIMARY KEY (activity_id, item_id, after_event)
) ENGINE = InnoDB;

INSERT IGNORE INTO titles (activity_id, item_id, after_event, title)
  SELECT id, '', 0, JSON_UNQUOTE(JSON_EXTRACT(CONVERT(spec USING utf8mb4), '$.title')) FROM activities;

INSERT IGNORE INTO titles (activity_id, item_id, after_event, title)
  SELECT activities.id, item.id, 0, item.title FROM activities, JSON_TABLE(CONVERT(spec USING utf8mb4), '$.items[*]' COLUMNS (
    id VARCHAR(64) CHARACTER SET ascii PATH '$.id', title VARCHAR(300) CHARACTER SET utf8mb4 PATH '$.title')) AS item;

INSERT IGNORE INTO titles (activity_id, item_id, after_event, title)
  SELECT activities.id, item.id, 0, item.title FROM activities, JSON_TABLE(CONVERT(pending USING utf8mb4), '$.items[*]' COLUMNS (
    id VARCHAR(64) CHARACTER SET ascii PATH '$.id', title VARCHAR(300) CHARACTER SET utf8mb4 PATH '$.title')) AS item;
