-- Reads the next listings that changed after a version.
--
-- ARGV: version, most listings.
-- Returns {generation or '', version read through, '1' if there is more, number
--   of listed activities, listing...}.

local MAX_BYTES = 1048576

local meta = read_catalog()
local changed = redis.call('ZRANGEBYSCORE', catalog_key.index, '(' .. ARGV[1], '+inf', 'WITHSCORES', 'LIMIT', 0, ARGV[2])
local reply = {meta.generation or '', int(meta.version), '0', int(redis.call('ZCARD', catalog_key.index))}
local bytes = 0
for at = 1, #changed, 2 do
  local listing = redis.call('HGET', catalog_key.listings, changed[at])
  if listing then
    reply[#reply + 1], bytes = listing, bytes + #listing
  end
  if bytes > MAX_BYTES or at + 1 == 2 * ARGV[2] then
    reply[2], reply[3] = changed[at + 1], '1'
    break
  end
end
return reply
