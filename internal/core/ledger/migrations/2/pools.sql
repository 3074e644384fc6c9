-- The bounds that an item shares with others, as JSON. Their counts are the sums of their items'.
ALTER TABLE items ADD COLUMN shared_bounds VARBINARY(1024) NOT NULL DEFAULT '';
