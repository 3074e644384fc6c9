-- What claims and entries have in common: the wish, the holder, the rate limit and the captcha.
--
-- A request is the shopper, the order as a holder would have it ("ORDER QUANTITY ITEM[/KEY]"),
-- and their wish ("ITEM QUANTITY PRICE EARLY CAPTCHA"). The price may be empty; early is 1 with
-- early access; the captcha is '+NONCE' if right, '-NONCE' if wrong, or empty.
-- luacheck: no unused

local SECOND_US, CAPTCHA_MEMORY_MS = 1000000, 120000

-- New strings are most of this script's cost. Nearly all wishes in a batch are
-- the same string, which is read once.
local wishes = {}
local function read_wish(text)
  local id, quantity, price, early, captcha = string.match(text, '^(%S+) (%d+) (%S*) (%d) (.*)$')
  local item = read_item(stock, id)
  if item then
    item.spelled_terms, item.has_allowance = ' ' .. item.won_terms .. ' ', gate.allowance > 0 or item.allowance
    item.ends = item.coupon_expires > 0 and math.min(item.coupon_expires, gate.ends) or gate.ends
    item.withheld = withheld(line, item)
  end
  wishes[text] = {item = item, quantity = tonumber(quantity), price = price, captcha = captcha, scope = holder_field(gate, id, '')}
  wishes[text].starts = early == '1' and gate.early > 0 and gate.early or gate.starts
  return wishes[text]
end

local fields = new_list()
for n = 1, #shoppers do
  local text = ARGV[FIRST_REQUEST + n * REQUEST_WIDTH - 1]
  fields[n] = (wishes[text] or read_wish(text)).scope .. shoppers[n]
end
local holders = redis.call('HMGET', gate_key.holders, unpack(fields))

local buckets_now, buckets_before, interval_us, first_bucket = {}, {}, nil, nil
if rate > 0 then
  interval_us = math.floor(SECOND_US / rate)
  first_bucket = int(time_us + interval_us)
  if redis.call('EXISTS', gate_key.rate[1], gate_key.rate[2]) > 0 then
    buckets_now = redis.call('HMGET', rate_key(now), unpack(shoppers))
    buckets_before = redis.call('HMGET', rate_key(now - 1000), unpack(shoppers))
  end
end
local buckets, bucket_writes = {}, {}

-- Counts a request, or returns how many milliseconds its shopper must wait.
local function throttle(n, won_in_this_batch)
  local shopper = shoppers[n]
  local stored = buckets[shopper] or buckets_now[n] or buckets_before[n] or won_in_this_batch and first_bucket
  if not stored and holders[n] then
    local won_at = just_won_at(string.match(holders[n], '^%d+'), now)
    stored = won_at and won_at * 1000 + interval_us
  end
  local bucket = first_bucket
  if stored then
    local empty_at = math.max(tonumber(stored), time_us) + interval_us
    if empty_at > time_us + SECOND_US then
      return math.ceil((empty_at - time_us - SECOND_US) / 1000)
    end
    bucket = int(empty_at)
  end
  local count = #bucket_writes
  buckets[shopper], bucket_writes[count + 1], bucket_writes[count + 2] = bucket, shopper, bucket
end

local challenged, spent = gate.challenge == 'captcha', {}
local function pass_challenge(captcha)
  local nonce = string.sub(captcha, 2)
  if nonce == '' or spent[nonce] or redis.call('ZSCORE', gate_key.captchas, nonce) then
    return false
  end
  spent[nonce] = true
  return string.sub(captcha, 1, 1) == '+'
end

local function write_attempts()
  if next(spent) then
    redis.call('ZREMRANGEBYSCORE', gate_key.captchas, '-inf', int(now - CAPTCHA_MEMORY_MS))
    for nonce in pairs(spent) do
      redis.call('ZADD', gate_key.captchas, int(now), nonce)
    end
    redis.call('PEXPIRE', gate_key.captchas, CAPTCHA_MEMORY_MS)
  end
  write_buckets(bucket_writes, now)
end
