-- Declares the index complete, unless it was lost meanwhile.
--
-- ARGV: the generation that index_begin returned.
-- Returns 1 if it is complete.

if read_catalog().building ~= ARGV[1] then
  return 0
end
redis.call('HSET', catalog_key.meta, 'generation', ARGV[1])
return 1
