-- Reads shoppers' entries. It follows entry.lua.
--
-- ARGV: shopper...
-- Returns {report, and for each shopper a line for each entry: "ID STANDING QUANTITY ITEM PRICE
--   POSITION ORDER"}. The last two are 0 where there is none. A winner whose order is not stored
--   yet is still first in line.

local gate = read_gate()
local reply, line = {cjson.encode(report(gate))}, gate.state == 'open' and read_line(gate)
local in_order = line and (line.opens == 0 or read_part(line, ALL).draw)
read_entries(ARGV)

local function standing_of(entry)
  local order, correlation = string.match(entry.grant, '^ (%d+) ?(.*)$')
  if order and redis.call('HEXISTS', gate_key.outbox, correlation) == 1 then
    return 'j', 1
  elseif entry.standing ~= 'j' or not in_order then
    return entry.standing, 0, order
  end
  local gone = redis.call('ZLEXCOUNT', gate_key.gone, '[' .. entry.item .. ' ', '(' .. gone_member(entry))
  return 'j', entry.place - read_part(line, entry.item).front + 1 - gone
end

for n, shopper in ipairs(ARGV) do
  local text = ''
  for _, e in ipairs(entries_of[shopper]) do
    local standing, position, order = standing_of(e)
    text = text .. e.id .. ' ' .. standing .. ' ' .. e.quantity .. ' ' .. e.item .. ' ' .. e.price .. ' ' ..
      int(position) .. ' ' .. (order or '0') .. '\n'
  end
  reply[n + 1] = text
end
return reply
