-- Decides a batch of claims. It follows rate.lua, batch.lua and wish.lua.
--
-- Answers: w won, a<order> already claimed, r<ms> rate limited, s sold out, h all held,
--   b between releases, d drawing, i insufficient stock, p price changed, c captcha failed,
--   q bad quantity, n not started, e ended, z paused, u unknown item, f outbox full,
--   l<units> the allowance leaves only that many.

local find = string.find
local NOTHING_LEFT = {sold_out = 's', all_held = 'h', between_releases = 'b', drawing = 'd'}

-- Whether all claims of a shopper read the same holder, so that a first win needs no bucket (see rate.lua).
local one_holder = gate.items == '1' or holder_field(gate, 'any', '') == ':'
local new_holders, holder_writes, pieces, wins = {}, {}, {}, 0

-- Refusals that are the same for every shopper come first and are not counted.
local function decide(n, at)
  local wish = wishes[ARGV[at + 2]]
  local item, quantity, price = wish.item, wish.quantity, wish.price
  local passed = not challenged or pass_challenge(wish.captcha)
  if not item then return 'u' end
  if now >= item.ends then return 'e' end
  if item.paused then return 'z' end
  if now < wish.starts then return 'n' end
  if quantity > item.max_quantity then return 'q' end

  local shopper, field = shoppers[n], fields[n]
  local order, holder = ARGV[at + 1], new_holders[field] or holders[n]
  local repeated, remaining
  if item.has_allowance then
    repeated, remaining = read_allowance(gate, item, holder, order)
  else
    repeated = holder and string.match(holder, '^%d+')
  end
  local left, largest = available(item)
  if (left == 0 or item.withheld) and not repeated then
    return NOTHING_LEFT[stock.state_of(item)]
  end
  if gate.backlog + wins >= backlog_limit and not repeated then return 'f' end
  local refusal = not passed and 'c'
    or repeated and 'a' .. repeated
    or remaining and quantity > remaining and 'l' .. remaining
    or price ~= '' and price ~= item.price and 'p'
    or quantity > largest and 'i'
  if rate > 0 and (refusal or holder or not one_holder or buckets[shopper] or buckets_now[n] or buckets_before[n]) then
    local wait_ms = throttle(n, new_holders[field])
    if wait_ms then return 'r' .. wait_ms end
  end
  if refusal then return refusal end

  if not remaining and find(order, '/', 1, true) then
    order = string.match(order, '^[^/]+') -- A key counts only under an allowance.
  end
  holder = holder and with_order(holder, order) or order
  move(item, quantity, 0)
  item.wins, item.changed, wins = item.wins + 1, true, wins + 1
  new_holders[field] = holder
  holder_writes[2 * wins - 1], holder_writes[2 * wins] = field, holder
  pieces[4 * wins - 3], pieces[4 * wins - 2], pieces[4 * wins - 1], pieces[4 * wins] = order, item.spelled_terms, shopper, '\n'
  return 'w'
end

local answers = decide_all(decide)
if wins > 0 then
  record(table.concat(pieces), wins, string.match(pieces[4 * wins - 3], '^%d+'))
  redis.call('HSET', gate_key.holders, unpack(holder_writes))
end
write_attempts()
return answer(answers)
