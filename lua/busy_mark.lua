-- Notes that activities may have claims in flight. Relays, the search for a
-- queued order and the keeper of the gates look only at those.
--
-- ARGV: for how long (ms); activity...

local until_ms = int(now_ms() + ARGV[1])
for at = 2, #ARGV do
  redis.call('ZADD', catalog_key.busy, 'GT', until_ms, ARGV[at])
end
return 1
