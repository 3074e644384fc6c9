-- The counts of an activity's lines, and what they keep from claims. Every script has these.
--
-- Hash `line` has a part, in JSON, for each item that has entries, and one for ALL:
--   entries, waiting  how many there are, and how many of them wait
--   free              of an item: how many were made at price 0, if any was
--   front, back       the first and the last place given out; those of ALL are ranks, which order a pool
--   wants             by quantity, how many wait with a place; each quantity has a queue
--   serial            of ALL: numbers the batches that change entries
--   draw              of ALL: 'placed' once the drawn entries have places, 'served' once they have had their turn
--   granting          of ALL: until then, the messages with their wins
-- luacheck: no unused

local ALL = '*'
-- Places grow both ways from here, as a draw goes in front of those who joined while it ran.
local MIDDLE = 8000000

local function new_line()
  return {parts = {}, changed = {}, wanted = {}}
end

local function read_part(line, id)
  local part = line.parts[id]
  if not part then
    local text = redis.call('HGET', gate_key.line, id)
    part = text and cjson.decode(text) or {entries = 0, waiting = 0, front = MIDDLE + 1, back = MIDDLE, wants = {}}
    line.parts[id] = part
  end
  return part
end

local function change_part(line, id)
  line.changed[id] = true
  return read_part(line, id)
end

local function write_line(line)
  for id in pairs(line.changed) do
    redis.call('HSET', gate_key.line, id, cjson.encode(line.parts[id]))
  end
end

-- With a queue for each quantity, the first entry that fits is at the head of one.
-- The key has the gate's hash tag, so a script may use it on a Redis Cluster.
local function queue_key(item_id, quantity)
  return gate_key.line .. ':' .. item_id .. ':' .. quantity
end

local function drop_line()
  local line = new_line()
  for _, id in ipairs(redis.call('HKEYS', gate_key.line)) do
    for quantity in pairs(read_part(line, id).wants) do
      redis.call('UNLINK', queue_key(id, quantity))
    end
  end
  redis.call('UNLINK', gate_key.line, gate_key.entries, gate_key.gone)
end

-- Returns nil unless the gate's field `line` is "OPENS_AT WAITLIST OFFER_SECONDS GRACE_SECONDS".
local function read_line(gate, now)
  local opens, waitlist, offer_terms = string.match(gate.line or '', '^(%d+) (%d) (.*)$')
  if not opens then
    return nil
  end
  local line = new_line()
  line.opens, line.waitlist, line.offer_terms, line.now = tonumber(opens), waitlist == '1', offer_terms, now or now_ms()
  line.selling = line.now >= (gate.early > 0 and gate.early or gate.starts) and line.now < gate.ends
  return line
end

local function is_drawing(line)
  return line.opens > 0 and read_part(line, ALL).draw ~= 'served'
end

-- Returns the quantities that entries wait for, and that the item could serve now.
local function fitting_quantities(line, item)
  local fitting = {}
  if line.selling and not item.paused and (item.coupon_expires == 0 or line.now < item.coupon_expires) then
    local _, largest = available(item)
    for quantity in pairs(read_part(line, item.id).wants) do
      fitting[#fitting + 1] = tonumber(quantity) <= largest and quantity or nil
    end
  end
  return fitting
end

-- Reports whether an entry fits what is left under one of the item's bounds.
local function is_wanted(line, item)
  for _, bound in ipairs(item.bounds) do
    if line.wanted[bound] == nil then
      line.wanted[bound] = false
      for _, member in ipairs(bound.items) do
        line.wanted[bound] = line.wanted[bound] or fitting_quantities(line, member)[1] ~= nil
      end
    end
    if line.wanted[bound] then
      return true
    end
  end
  return false
end

-- Returns the state in which the line keeps an item from claims, if it does. Otherwise
-- a script would win the gap between a unit's return and its grant.
local function withheld(line, item)
  if line and is_drawing(line) then
    return 'drawing'
  end
  return line and in_stock(item) > 0 and is_wanted(line, item) and 'all_held' or nil
end
