-- Under an allowance a slot is ITEM/KEY, with the claim's idempotency key.
ALTER TABLE orders MODIFY slot VARBINARY(129) NULL;

-- The activity's and the item's max_per_shopper when the order was won.
ALTER TABLE orders ADD COLUMN activity_allowance TINYINT NULL, ADD COLUMN item_allowance TINYINT NULL;

ALTER TABLE parked_claims ADD COLUMN claim_key VARBINARY(64) NOT NULL DEFAULT '';
