-- Where the rate limit is kept. It is a leaky bucket for each shopper, which stores when it
-- will be empty (µs), at most a second ahead. Two hashes take turns by the second and expire whole.
--
-- A rush is mostly shoppers who ask once and win, and their buckets would double what Redis
-- stores. So a win that every later request will find in the holder writes none: its id has its time.
-- luacheck: no unused

local function rate_key(time_ms)
  return gate_key.rate[math.floor(time_ms / 1000) % 2 + 1]
end

-- Returns when an order was won (ms), if that is within a second of now. Its id is a snowflake, by a node's clock.
local function just_won_at(order_id, now)
  local won_at = math.floor(order_id / 2 ^ 22) + 1288834974657
  return math.abs(now - won_at) < 1000 and math.min(won_at, now)
end

local function has_bucket(shopper)
  return redis.call('HEXISTS', gate_key.rate[1], shopper) + redis.call('HEXISTS', gate_key.rate[2], shopper) > 0
end

-- Writes a list of shopper, bucket, shopper, bucket…
local function write_buckets(list, now)
  if list[1] then
    redis.set_repl(redis.REPL_NONE) -- A second of rate limit is not worth a place in the log.
    redis.call('HSET', rate_key(now), unpack(list))
    redis.call('EXPIREAT', rate_key(now), int(math.floor(now / 1000) + 2))
    redis.set_repl(redis.REPL_ALL)
  end
end
