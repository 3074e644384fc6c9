-- The arithmetic of stock, which follows the prelude in every script. It is the
-- same as internal/core/sale/stock.go, and a test runs both on the same histories.
-- luacheck: no unused

-- A stock is the items that a script has read, with their bounds. Their terms
-- come from the gate, or from `proposed`, the fields that a revision would write.
local function new_stock(proposed)
  return {items = {}, pools = {}, proposed = proposed}
end

local function read_terms(stock, field)
  if stock.proposed then
    return stock.proposed[field]
  end
  return redis.call('HGET', gate_key.gate, field)
end

local function new_bound(name, units, overbook)
  return {name = name, stock = units, capacity = units + overbook, taken = 0, sold = 0, items = {}}
end

-- Returns all that limits an item's units. Field p:POOL is "stock ITEM...".
local function bounds_of(stock, item)
  local bounds = {new_bound('item ' .. item.id, item.stock, item.overbook)}
  if item.pool and not stock.pools[item.pool] then
    local units, members = string.match(read_terms(stock, 'p:' .. item.pool), '^(%d+)(.*)$')
    stock.pools[item.pool] = new_bound('pool ' .. item.pool, tonumber(units), 0)
    stock.pools[item.pool].unread = members
  end
  bounds[2] = item.pool and stock.pools[item.pool]
  return bounds
end

-- Field i:ITEM is "stock overbook max_quantity paused price coupon_value
-- coupon_expires TERMS RULES". TERMS goes into the message as it is, and RULES is
-- JSON with a pool, an allowance, releases and own codes, if any. Layout 1 has neither.
local function parse_item(text)
  local stock, overbook, max_quantity, paused, priced_terms, price, coupon_expires, terms, rules =
    string.match(text, '^(%d+) (%d+) (%d+) (%d) ((%d+) %d+ (%d+)) ?(%S*) ?(.*)$')
  local item = rules == '' and {} or cjson.decode(rules)
  item.stock, item.overbook, item.max_quantity = tonumber(stock), tonumber(overbook), tonumber(max_quantity)
  item.paused, item.price, item.coupon_expires = paused == '1', price, tonumber(coupon_expires)
  item.won_terms = priced_terms .. ' ' .. (terms == '' and '{}' or terms)
  return item
end

-- Field c:ITEM is "taken sold wins sold_version". Taken is held plus sold, and
-- wins counts every order ever won. The ledger's sale.CodeLimits follow, as
-- " UNITS ORDERS", if the shop has uploaded codes.
local NO_COUNTS = '0 0 0 0'

local function write_counts(item)
  redis.call('HSET', gate_key.gate, 'c:' .. item.id,
    string.format('%d %d %d %d%s', item.taken, item.sold, item.wins, item.sold_version, item.code_limits))
end

local function set_code_limits(item, text)
  item.code_limits = text
  if item.codes_per then
    item.code_limit = tonumber(string.match(text, item.codes_per == 'unit' and '^ (%S+)' or '(%S+)$') or 0)
  end
end

-- Returns how many more units there are own codes for.
local function code_room(item)
  if item.codes_per == 'unit' then
    return item.code_limit - item.taken
  end
  return (item.code_limit - item.wins) * item.max_quantity
end

-- Adds to the units that are taken and sold, of an item and so of its bounds.
local function move(item, taken, sold)
  item.taken, item.sold = item.taken + taken, item.sold + sold
  local bounds = item.bounds
  for n = 1, #bounds do
    local bound = bounds[n]
    bound.taken, bound.sold = bound.taken + taken, bound.sold + sold
  end
end

-- Returns how many units of an item have come on sale, or nil if all have.
local function released_units(stock, item)
  stock.now = stock.now or now_ms()
  local released
  for _, release in ipairs(item.releases) do
    if release[1] > stock.now then
      released = (released or item.stock) - release[2]
    end
  end
  return released
end

local function load_item(stock, id)
  local text = read_terms(stock, 'i:' .. id)
  local counts = text and (redis.call('HGET', gate_key.gate, 'c:' .. id) or stock.proposed and NO_COUNTS)
  if not counts then
    stock.items[id] = false
    return false
  end
  local item = parse_item(text)
  local taken, sold, wins, sold_version, code_limits = string.match(counts, '^(%S+) (%S+) (%S+) (%S+)(.*)$')
  set_code_limits(item, code_limits)
  item.id, item.taken, item.sold, item.wins, item.sold_version = id, 0, 0, tonumber(wins), tonumber(sold_version)
  item.released = item.releases and released_units(stock, item)
  stock.items[id], item.bounds = item, bounds_of(stock, item)
  for _, bound in ipairs(item.bounds) do
    bound.items[#bound.items + 1], bound.priced = item, bound.priced or item.price ~= '0'
  end
  move(item, tonumber(taken), tonumber(sold))
  return item
end

-- Is `available` as if every unit were released.
local function in_stock(item)
  local left, unsold, bounds = item.codes_per and code_room(item) or math.huge, math.huge, item.bounds
  if left <= 0 then return 0, 0 end
  for n = 1, #bounds do
    local bound = bounds[n]
    local untaken, not_sold = bound.capacity - bound.taken, bound.stock - bound.sold
    if untaken <= 0 or not_sold <= 0 then return 0, 0 end
    if untaken < left then left = untaken end
    if not_sold < unsold then unsold = not_sold end
  end
  return left, left < unsold and left or unsold
end

-- Returns the units that are on sale, and the largest claim that fits.
local function available(item)
  local left, largest = in_stock(item)
  if item.released then
    local room = math.max(item.released - item.taken, 0)
    return math.min(left, room), math.min(largest, room)
  end
  return left, largest
end

-- Is `stock_state` as if every unit were released. At price 0 a held unit is only
-- waiting to be stored, so it will not come back.
local function whole_state(item)
  local state = 'open'
  if item.codes_per and code_room(item) <= 0 then
    if item.price == '0' or item.taken <= item.sold then return 'sold_out' end
    state = 'all_held'
  end
  for _, bound in ipairs(item.bounds) do
    local full = bound.taken >= bound.capacity
    if bound.sold >= bound.stock or (full and not bound.priced) then
      return 'sold_out'
    end
    state = full and 'all_held' or state
  end
  return state
end

local function stock_state(item)
  local state = whole_state(item)
  return state ~= 'sold_out' and item.released and item.taken >= item.released and 'between_releases' or state
end

-- Returns an item, or false. A bound's counts are the sums of its items', so the
-- items that share one are read together. Each remembers what its state `was`.
local function read_item(stock, id)
  local item = stock.items[id]
  if item ~= nil then
    return item
  end
  item = load_item(stock, id)
  local bounds = item and item.bounds or {}
  for _, bound in ipairs(bounds) do
    for other in string.gmatch(bound.unread or '', '%S+') do
      if stock.items[other] == nil then
        load_item(stock, other)
      end
    end
    bound.unread = nil
  end
  for _, bound in ipairs(bounds) do
    for _, member in ipairs(bound.items) do
      member.was = member.was or (stock.state_of or stock_state)(member)
    end
  end
  return item
end

-- Reads every item, and returns their ids too.
local function read_all(stock)
  local ids, fields = {}, {}
  for field in pairs(stock.proposed or {}) do
    fields[#fields + 1] = field
  end
  for _, field in ipairs(stock.proposed and fields or redis.call('HKEYS', gate_key.gate)) do
    if string.sub(field, 1, 2) == 'i:' and read_item(stock, string.sub(field, 3)) then
      ids[#ids + 1] = string.sub(field, 3)
    end
  end
  return stock, ids
end

-- Writes one revision, {fields = {NAME = VALUE}, stock = {i:ITEM or p:POOL = VALUE}},
-- and drops the items and pools that it lacks.
local function write_spec(spec)
  for _, field in ipairs(redis.call('HKEYS', gate_key.gate)) do
    local kind, id = string.match(field, '^([icp]):(.*)$')
    if kind and not spec.stock[kind == 'c' and 'i:' .. id or field] then
      redis.call('HDEL', gate_key.gate, field)
    end
  end
  for name, value in pairs(spec.fields) do
    redis.call('HSET', gate_key.gate, name, value)
  end
  for field, terms in pairs(spec.stock) do
    redis.call('HSET', gate_key.gate, field, terms)
    if string.sub(field, 1, 2) == 'i:' then
      redis.call('HSETNX', gate_key.gate, 'c:' .. string.sub(field, 3), NO_COUNTS)
    end
  end
  redis.call('HSET', gate_key.gate, 'layout', LAYOUT)
  redis.call('HINCRBY', gate_key.gate, 'version', 1)
end
