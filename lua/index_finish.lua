-- Declares the index complete, unless it was lost or begun anew meanwhile.
--
-- ARGV: the generation given to index_begin.
-- Returns 1 if it is complete.

if read_catalog().building ~= ARGV[1] then
  return 0
end
redis.call('HSET', catalog_key.meta, 'generation', ARGV[1])
return 1
