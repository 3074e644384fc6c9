-- Takes idle activities off the busy list, unless they were marked again.
--
-- ARGV: a time (ms) before they were seen idle; activity...

for at = 2, #ARGV do
  local until_ms = redis.call('ZSCORE', catalog_key.busy, ARGV[at])
  if until_ms and tonumber(until_ms) < tonumber(ARGV[1]) then
    redis.call('ZREM', catalog_key.busy, ARGV[at])
  end
end
return 1
