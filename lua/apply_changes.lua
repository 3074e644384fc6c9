-- Applies what the ledger has recorded: sold counts and returns. A count acts
-- only if it is newer, and a return only if the holder is still that order, so
-- units return once however often this runs.
--
-- ARGV: number of counts; item, sold, version for each; then item, shopper,
--   order id, units for each return.
-- Returns the report. Nothing is applied unless its state is 'open'.

local gate, items = read_gate(), {}
if gate.state ~= 'open' then
  return cjson.encode(report(gate, items))
end

local function touch(id)
  if items[id] == nil then
    items[id] = read_item(id)
    if items[id] then
      items[id].was = stock_state(items[id])
    end
  end
  return items[id]
end

local first_return = 2 + 3 * tonumber(ARGV[1])
for at = 2, first_return - 1, 3 do
  local item, version = touch(ARGV[at]), tonumber(ARGV[at + 2])
  if item and version > item.sold_version then
    item.sold, item.sold_version = tonumber(ARGV[at + 1]), version
  end
end

local freed, fields = {}, {}
for at = first_return, #ARGV, 4 do
  local item, field = touch(ARGV[at]), holder_field(gate, ARGV[at], ARGV[at + 1])
  local holder = not freed[field] and redis.call('HGET', gate_key.holders, field)
  if item and holder and string.match(holder, '^%d+') == ARGV[at + 2] then
    freed[field], fields[#fields + 1] = true, field
    item.taken = item.taken - tonumber(ARGV[at + 3])
  end
end

if #fields > 0 then
  redis.call('HDEL', gate_key.holders, unpack(fields))
end
for id, item in pairs(items) do
  if item then
    write_counts(id, item)
  end
end
gate.version = redis.call('HINCRBY', gate_key.gate, 'version', 1)
return cjson.encode(report(gate, items))
