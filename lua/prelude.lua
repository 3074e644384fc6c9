-- Names and functions that every script starts with.
-- luacheck: no unused

-- Layout 2 only adds to layout 1, whose keys are read as they are.
local LAYOUT = 2

-- A script gets either all keys of one gate or all keys of the catalog.
local gate_key = {
  gate = KEYS[1], holders = KEYS[2], outbox = KEYS[3], sent = KEYS[4], ids = KEYS[5],
  replies = KEYS[6], rate = {KEYS[7], KEYS[8]}, captchas = KEYS[9],
  line = KEYS[10], entries = KEYS[11], gone = KEYS[12],
}
local catalog_key = {
  meta = KEYS[1], index = KEYS[2], listings = KEYS[3], stamps = KEYS[4],
  busy = KEYS[5], nodes = KEYS[6], barrier = KEYS[7], demand = KEYS[8],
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
-- A demoted primary keeps both its id and its clients, so a replica refuses even
-- to be read: READONLY is what makes the client dial again.
local function run_id()
  local info = redis.call('INFO', 'server', 'replication')
  if not string.find(info, '\nrole:master', 1, true) then
    error({err = 'READONLY this Redis is a replica'})
  end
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
    'activity', 'early', 'starts', 'ends', 'scope', 'currency', 'challenge', 'pay_terms', 'allowance', 'line', 'items',
  })
  refuse_newer(gate.layout)
  for _, name in ipairs({'lease', 'epoch', 'version', 'revision', 'backlog', 'early', 'starts', 'ends', 'allowance'}) do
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

