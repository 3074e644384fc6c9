-- Names and functions that every script starts with.
-- luacheck: no unused

-- Layout 2 only adds to layout 1, whose keys are read as they are.
local LAYOUT = 2

-- A script gets either all keys of one gate or all keys of the catalog.
local gate_key = {
  gate = KEYS[1], holders = KEYS[2], outbox = KEYS[3], sent = KEYS[4], ids = KEYS[5],
  replies = KEYS[6], rate = {KEYS[7], KEYS[8]}, captchas = KEYS[9],
}
local catalog_key = {
  meta = KEYS[1], index = KEYS[2], listings = KEYS[3], stamps = KEYS[4],
  busy = KEYS[5], nodes = KEYS[6], barrier = KEYS[7],
}

local function int(number)
  return string.format('%d', number)
end

local function now_us()
  local time = redis.call('TIME')
  return time[1] * 1000000 + time[2]
end

local function now_ms()
  return math.floor(now_us() / 1000)
end

-- Differs after every restart and failover, either of which can lose writes.
local function run_id()
  local info = redis.call('INFO', 'server')
  local _, before = string.find(info, 'run_id:', 1, true)
  return string.sub(info, before + 1, before + 40)
end

local function read_fields(key, names)
  local fields = {}
  for i, value in ipairs(redis.call('HMGET', key, unpack(names))) do
    fields[names[i]] = value
  end
  return fields
end

local function refuse_newer(layout)
  if layout and tonumber(layout) > LAYOUT then
    error({err = 'NEWERLAYOUT Redis holds layout ' .. layout .. ', and this program knows only ' .. LAYOUT})
  end
end

-- Returns the gate's own fields. Its state is 'open', 'closed' for loading,
-- 'missing', or 'stale' when another run of Redis wrote it.
local function read_gate()
  local gate = read_fields(gate_key.gate, {
    'layout', 'state', 'token', 'lease', 'run_id', 'epoch', 'version', 'revision', 'refused', 'backlog',
    'activity', 'starts', 'ends', 'scope', 'currency', 'challenge', 'pay_terms',
  })
  refuse_newer(gate.layout)
  for _, name in ipairs({'lease', 'epoch', 'version', 'revision', 'backlog', 'starts', 'ends'}) do
    gate[name] = tonumber(gate[name]) or 0
  end
  if not gate.state or redis.call('EXISTS', gate_key.holders) == 0 then
    gate.state = 'missing'
  elseif gate.run_id ~= run_id() then
    gate.state = 'stale'
  end
  return gate
end

-- Reports whether the loader with this token still has the gate closed.
local function closed_by(gate, token)
  return gate.state == 'closed' and gate.token == token
end

-- Field i:ITEM is "stock overbook max_quantity paused price coupon_value coupon_expires".
local function parse_terms(text)
  local stock, overbook, max_quantity, paused, won_terms, price =
    string.match(text, '^(%d+) (%d+) (%d+) (%d) ((%d+) .*)$')
  return {
    stock = tonumber(stock), overbook = tonumber(overbook), max_quantity = tonumber(max_quantity),
    paused = paused == '1', price = price, won_terms = won_terms,
  }
end

-- Field c:ITEM is "taken sold wins sold_version". Taken is held plus sold, and
-- wins counts every order ever won.
local function read_item(id)
  local fields = redis.call('HMGET', gate_key.gate, 'i:' .. id, 'c:' .. id)
  if not (fields[1] and fields[2]) then
    return false
  end
  local item = parse_terms(fields[1])
  local taken, sold, wins, sold_version = string.match(fields[2], '^(%S+) (%S+) (%S+) (%S+)$')
  item.taken, item.sold, item.wins = tonumber(taken), tonumber(sold), tonumber(wins)
  item.sold_version = tonumber(sold_version)
  return item
end

local function item_ids()
  local ids = {}
  for _, field in ipairs(redis.call('HKEYS', gate_key.gate)) do
    if string.sub(field, 1, 2) == 'i:' then
      ids[#ids + 1] = string.sub(field, 3)
    end
  end
  return ids
end

local function write_counts(id, item)
  redis.call('HSET', gate_key.gate, 'c:' .. id,
    string.format('%d %d %d %d', item.taken, item.sold, item.wins, item.sold_version))
end

-- Writes one revision, {fields = {NAME = VALUE}, items = {ID = TERMS}}, and
-- drops the items that it lacks.
local function write_spec(spec)
  for _, id in ipairs(item_ids()) do
    if not spec.items[id] then
      redis.call('HDEL', gate_key.gate, 'i:' .. id, 'c:' .. id)
    end
  end
  for name, value in pairs(spec.fields) do
    redis.call('HSET', gate_key.gate, name, value)
  end
  for id, terms in pairs(spec.items) do
    redis.call('HSET', gate_key.gate, 'i:' .. id, terms)
    redis.call('HSETNX', gate_key.gate, 'c:' .. id, '0 0 0 0')
  end
  redis.call('HSET', gate_key.gate, 'layout', LAYOUT)
  redis.call('HINCRBY', gate_key.gate, 'version', 1)
end

local function available(item)
  if item.sold >= item.stock then
    return 0
  end
  return math.max(item.stock + item.overbook - item.taken, 0)
end

-- At price 0 a held unit is only waiting to be stored, so it will not come back.
local function stock_state(item)
  if available(item) > 0 then
    return 'open'
  end
  return (item.sold >= item.stock or item.price == '0') and 'sold_out' or 'all_held'
end

-- The reply of the gate scripts. An item is news if its state is not `was`.
local function report(gate, items)
  local reply = {
    state = gate.state, epoch = gate.epoch, version = gate.version, revision = gate.revision,
    backlog = gate.backlog, items = {},
  }
  for id, item in pairs(items) do
    if item then
      local state = stock_state(item)
      reply.items[id] = {
        available = available(item), state = state, news = item.was ~= nil and item.was ~= state,
        taken = item.taken, sold = item.sold, wins = item.wins,
      }
    end
  end
  return reply
end

-- A holder's field is "SLOT:SHOPPER" and its value "ORDER QUANTITY ITEM".
local function holder_field(gate, item_id, shopper)
  return (gate.scope == 'item' and item_id or '') .. ':' .. shopper
end

-- Returns the catalog's own fields. Its generation is false unless the index is
-- complete and this run of Redis wrote it.
local function read_catalog()
  local meta = read_fields(catalog_key.meta, {'layout', 'generation', 'building', 'run_id', 'version'})
  refuse_newer(meta.layout)
  meta.version = tonumber(meta.version) or 0
  if meta.run_id ~= run_id() then
    meta.generation, meta.building = false, false
  end
  return meta
end

