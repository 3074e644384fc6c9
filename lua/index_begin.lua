-- Empties the index, to be filled again from the ledger. Nodes keep their
-- snapshots until index_finish gives it a generation.
--
-- ARGV: the new generation.

read_catalog() -- Refuses a newer layout.
redis.call('UNLINK', catalog_key.index, catalog_key.listings, catalog_key.stamps)
redis.call('HDEL', catalog_key.meta, 'generation')
redis.call('HSET', catalog_key.meta, 'layout', LAYOUT, 'building', ARGV[1], 'run_id', run_id())
return 1
