-- Empties the index, to be filled again from the ledger. Nodes keep their
-- snapshots until index_finish gives it a generation. A second caller, or a late
-- copy of the call, joins the filling that has begun and empties nothing.
--
-- ARGV: a new generation.
-- Returns the generation being built.

local building = read_catalog().building
if building then
  return building
end
redis.call('UNLINK', catalog_key.index, catalog_key.listings, catalog_key.stamps)
redis.call('HDEL', catalog_key.meta, 'generation')
redis.call('HSET', catalog_key.meta, 'layout', LAYOUT, 'building', ARGV[1], 'run_id', run_id())
return ARGV[1]
