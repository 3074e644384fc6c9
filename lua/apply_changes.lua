-- Applies what the ledger has recorded: sold counts and returns. A count acts
-- only if it is newer, and a return only if the holder still has that order, so
-- units return once however often this runs. It follows rate.lua.
--
-- ARGV: number of counts; item, sold, version, code limits for each; then item,
--   shopper, order id, units for each return.
-- Returns the report. Nothing is applied unless its state is 'open'.

local gate = read_gate()
if gate.state ~= 'open' then
  return cjson.encode(report(gate))
end

local stock, changed = open_stock(gate), {}
local first_return = 2 + 4 * tonumber(ARGV[1])
for at = 2, first_return - 1, 4 do
  local item, version = read_item(stock, ARGV[at]), tonumber(ARGV[at + 2])
  if item and version > item.sold_version then
    move(item, 0, tonumber(ARGV[at + 1]) - item.sold)
    set_code_limits(item, ARGV[at + 3])
    item.sold_version, changed[item] = version, true
  end
end

local holders, buckets, now = {}, {}, now_ms()
for at = first_return, #ARGV, 4 do
  local item, field = read_item(stock, ARGV[at]), holder_field(gate, ARGV[at], ARGV[at + 1])
  local rest, had_order = without_order(holders[field] or redis.call('HGET', gate_key.holders, field) or '', ARGV[at + 2])
  if item and had_order then
    move(item, -tonumber(ARGV[at + 3]), 0)
    holders[field], changed[item] = rest, true
    -- The order may be all that tells of its claim. With a bucket, a shopper who wins and cancels in a loop is counted.
    if just_won_at(ARGV[at + 2], now) and not has_bucket(ARGV[at + 1]) then
      buckets[#buckets + 1], buckets[#buckets + 2] = ARGV[at + 1], int(now * 1000)
    end
  end
end

local emptied = {}
for field, holder in pairs(holders) do
  if holder == '' then
    emptied[#emptied + 1] = field
  else
    redis.call('HSET', gate_key.holders, field, holder)
  end
end
if #emptied > 0 then
  redis.call('HDEL', gate_key.holders, unpack(emptied))
end
for item in pairs(changed) do
  write_counts(item)
end
write_buckets(buckets, now)
gate.version = redis.call('HINCRBY', gate_key.gate, 'version', 1)
return cjson.encode(report(gate, stock))
