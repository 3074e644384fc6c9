-- A username is one account in any case. Of accounts that already differ only by case,
-- the oldest gets the folded name, and the others are found by their exact one.
-- The folding is that of order-service/accounts/store.go.
ALTER TABLE accounts ADD COLUMN folded_name VARBINARY(256) NULL;
ALTER TABLE accounts ADD UNIQUE KEY by_folded_name (folded_name);
UPDATE IGNORE accounts SET folded_name = CAST(LOWER(UPPER(CONVERT(username USING utf8mb4) COLLATE utf8mb4_unicode_520_ci)) AS BINARY)
  WHERE folded_name IS NULL ORDER BY created_at;
