-- Decides a batch of claims, and records its wins in the outbox in
-- the same step, so that no crash can fall between taking stock and recording it.
--
-- ARGV: node, sequence, deadline (ms), correlation prefix, backlog limit, claims
--   a second (0 for no limit), '1' if the batch waits for the broker's confirm or
--   else '0'; then for each claim: the shopper, the order as a holder would have it
--   ("ORDER QUANTITY ITEM[/KEY]"), and their wish ("ITEM QUANTITY PRICE EARLY CAPTCHA").
--   The price may be empty; early is 1 with early access; the captcha is '+NONCE' if
--   right, '-NONCE' if wrong, or empty.
-- Returns {report, message or ''}. The report's answers hold a word per claim:
--   w won, a<order> already claimed, r<ms> rate limited, s sold out, h all held,
--   i insufficient stock, p price changed, c captcha failed, q bad quantity,
--   n not started, e ended, z paused, u unknown item, f outbox full,
--   l<units> the allowance leaves only that many, b between releases.
--   A batch that took nothing because it was too late has no answers.

local FIRST_CLAIM, CLAIM_WIDTH = 8, 3
local NOTHING_LEFT = {sold_out = 's', all_held = 'h', between_releases = 'b'}
local SECOND_US, CAPTCHA_MEMORY_MS = 1000000, 120000

local node, sequence, deadline = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local correlation_prefix, backlog_limit, rate, waits = ARGV[4], tonumber(ARGV[5]), tonumber(ARGV[6]), ARGV[7]
local gate = read_gate()

local function reply(answers, stock, message)
  local result = report(gate, stock)
  result.answers = answers
  return {cjson.encode(result), message or ''}
end

-- A node has one batch in flight for each gate, so its last one is all there is
-- to remember. An earlier one is a late copy that nobody waits for.
local remembered = redis.call('HGET', gate_key.replies, node)
if remembered then
  local last_sequence, correlation, answers = string.match(remembered, '^(%d+) (%S+) (.*)$')
  if sequence < tonumber(last_sequence) then
    return reply('')
  elseif sequence == tonumber(last_sequence) then
    redis.call('HSET', gate_key.replies, node, remembered) -- WAIT counts only a connection that wrote.
    return reply(answers, nil, redis.call('HGET', gate_key.outbox, correlation))
  end
end

local time_us = now_us()
local now = math.floor(time_us / 1000)
if gate.state ~= 'open' or now > deadline then
  return reply('')
end

-- New strings are most of this script's cost. Nearly all wishes in a batch are
-- the same string, which is read once.
local stock, wishes = new_stock(), {}
stock.now = now -- No win is dated before the release that it came from.
local function read_wish(text)
  local id, quantity, price, early, captcha = string.match(text, '^(%S+) (%d+) (%S*) (%d) (.*)$')
  local item = read_item(stock, id)
  if item then
    item.in_line, item.has_allowance = ' ' .. item.won_terms .. ' ', gate.allowance > 0 or item.allowance
    item.ends = item.coupon_expires > 0 and math.min(item.coupon_expires, gate.ends) or gate.ends
  end
  wishes[text] = {item = item, quantity = tonumber(quantity), price = price, captcha = captcha, scope = holder_field(gate, id, '')}
  wishes[text].starts = early == '1' and gate.early > 0 and gate.early or gate.starts
  return wishes[text]
end

local shoppers, fields, count = {}, {}, 0
for at = FIRST_CLAIM, #ARGV, CLAIM_WIDTH do
  local shopper, wish = ARGV[at], wishes[ARGV[at + 2]] or read_wish(ARGV[at + 2])
  count = count + 1
  shoppers[count], fields[count] = shopper, wish.scope .. shopper
end
local holders = redis.call('HMGET', gate_key.holders, unpack(fields))

-- The rate limit is a leaky bucket that stores when it will be empty, at most a
-- second ahead. Two hashes take turns by the second and expire whole.
local second = math.floor(time_us / SECOND_US)
local rate_key = gate_key.rate[second % 2 + 1]
local buckets_now, buckets_before, interval_us, first_bucket
if rate > 0 then
  buckets_now = redis.call('HMGET', rate_key, unpack(shoppers))
  buckets_before = redis.call('HMGET', gate_key.rate[2 - second % 2], unpack(shoppers))
  interval_us = math.floor(SECOND_US / rate)
  first_bucket = int(time_us + interval_us)
end
local buckets, bucket_writes, bucket_count = {}, {}, 0

-- Counts a claim, or returns how many milliseconds its shopper must wait.
local function throttle(n)
  local shopper = shoppers[n]
  local stored = buckets[shopper] or buckets_now[n] or buckets_before[n]
  local bucket = first_bucket
  if stored then
    local empty_at = math.max(tonumber(stored), time_us) + interval_us
    if empty_at > time_us + SECOND_US then
      return math.ceil((empty_at - time_us - SECOND_US) / 1000)
    end
    bucket = int(empty_at)
  end
  buckets[shopper] = bucket
  bucket_writes[bucket_count + 1], bucket_writes[bucket_count + 2] = shopper, bucket
  bucket_count = bucket_count + 2
end

local spent = {}
local function spend_captcha(captcha)
  local nonce = string.sub(captcha, 2)
  if nonce == '' or spent[nonce] or redis.call('ZSCORE', gate_key.captchas, nonce) then
    return false
  end
  spent[nonce] = true
  return string.sub(captcha, 1, 1) == '+'
end

local new_holders, holder_writes, pieces, wins = {}, {}, {''}, 0

-- Refusals that are the same for every shopper come first and are not counted.
local function decide(n, at)
  local wish = wishes[ARGV[at + 2]]
  local item, quantity, price = wish.item, wish.quantity, wish.price
  local passed = gate.challenge ~= 'captcha' or spend_captcha(wish.captcha)
  if not item then return 'u' end
  if now >= item.ends then return 'e' end
  if item.paused then return 'z' end
  if now < wish.starts then return 'n' end
  if quantity > item.max_quantity then return 'q' end

  local order, holder = ARGV[at + 1], new_holders[fields[n]] or holders[n]
  local repeated, remaining
  if item.has_allowance then
    repeated, remaining = read_allowance(gate, item, holder, order)
  else
    repeated = holder and string.match(holder, '^%d+')
  end
  local left, largest = available(item)
  if left == 0 and not repeated then
    return NOTHING_LEFT[stock_state(item)]
  end
  if gate.backlog + wins >= backlog_limit and not repeated then return 'f' end
  local wait_ms = rate > 0 and throttle(n)
  if wait_ms then return 'r' .. wait_ms end
  if not passed then return 'c' end
  if repeated then return 'a' .. repeated end
  if remaining and quantity > remaining then return 'l' .. remaining end
  if price ~= '' and price ~= item.price then return 'p' end
  if quantity > largest then return 'i' end

  if not remaining and string.find(order, '/', 1, true) then
    order = string.match(order, '^[^/]+') -- A key counts only under an allowance.
  end
  holder = with_order(holder, order)
  move(item, quantity, 0)
  item.wins, item.changed, wins = item.wins + 1, true, wins + 1
  new_holders[fields[n]] = holder
  holder_writes[2 * wins - 1], holder_writes[2 * wins] = fields[n], holder
  pieces[4 * wins - 2], pieces[4 * wins - 1], pieces[4 * wins], pieces[4 * wins + 1] = order, item.in_line, shoppers[n], '\n'
  return 'w'
end

local words = {}
for n = 1, count do
  words[n] = decide(n, FIRST_CLAIM + (n - 1) * CLAIM_WIDTH)
end
local answers, correlation, message = table.concat(words, ' '), '-', nil

if wins > 0 then
  -- Package message describes this format, and reads it.
  correlation = correlation_prefix .. string.match(pieces[4 * wins - 2], '^%d+')
  local header = {'2', gate.activity, int(gate.epoch), int(now), gate.currency, gate.scope, gate.pay_terms, waits}
  pieces[1] = table.concat(header, ' ') .. '\n'
  message = table.concat(pieces)
  gate.version, gate.backlog = gate.version + 1, gate.backlog + wins
  redis.call('HSET', gate_key.outbox, correlation, message)
  redis.call('ZADD', gate_key.sent, int(now), correlation)
  redis.call('ZADD', gate_key.ids, '0', correlation)
  redis.call('HSET', gate_key.holders, unpack(holder_writes))
  redis.call('HSET', gate_key.gate, 'version', int(gate.version), 'backlog', int(gate.backlog))
  for _, item in pairs(stock.items) do
    if item and item.changed then
      write_counts(item)
    end
  end
end
redis.call('HSET', gate_key.replies, node, ARGV[2] .. ' ' .. correlation .. ' ' .. answers)

if next(spent) then
  redis.call('ZREMRANGEBYSCORE', gate_key.captchas, '-inf', int(now - CAPTCHA_MEMORY_MS))
  for nonce in pairs(spent) do
    redis.call('ZADD', gate_key.captchas, int(now), nonce)
  end
  redis.call('PEXPIRE', gate_key.captchas, CAPTCHA_MEMORY_MS)
end
if bucket_count > 0 then
  redis.set_repl(redis.REPL_NONE) -- A second of rate limit is not worth a place in the log.
  redis.call('HSET', rate_key, unpack(bucket_writes))
  redis.call('EXPIREAT', rate_key, int(second + 2))
end
return reply(answers, stock, message)
