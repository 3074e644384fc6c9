-- The item's sku when the order was won.
ALTER TABLE orders ADD COLUMN sku VARBINARY(128) NULL;
