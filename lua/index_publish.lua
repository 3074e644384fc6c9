-- Lists or unlists activities in the index that nodes copy. The later stamp
-- wins, so a slow writer cannot bring back an old revision.
--
-- ARGV: activity, stamp, listing ('' to unlist) for each. Stamps sort as text.

local version = read_catalog().version
for at = 1, #ARGV, 3 do
  local id, stamp, listing = ARGV[at], ARGV[at + 1], ARGV[at + 2]
  local listed = redis.call('HGET', catalog_key.stamps, id) or ''
  if listing == '' and stamp >= listed then
    version = version + redis.call('ZREM', catalog_key.index, id)
    redis.call('HDEL', catalog_key.listings, id)
    redis.call('HDEL', catalog_key.stamps, id)
    redis.call('ZREM', catalog_key.busy, id)
  elseif listing ~= '' and stamp > listed then
    version = version + 1
    redis.call('ZADD', catalog_key.index, int(version), id)
    redis.call('HSET', catalog_key.listings, id, listing)
    redis.call('HSET', catalog_key.stamps, id, stamp)
  end
end
redis.call('HSET', catalog_key.meta, 'layout', LAYOUT, 'version', int(version))
return version
