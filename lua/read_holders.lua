-- Looks up live claims in an open gate.
--
-- ARGV: item, shopper for each look-up.
-- Returns the holder or '' for each, or nothing if the gate is not open.

local gate = read_gate()
if gate.state ~= 'open' then
  return false
end
local holders = {}
for at = 1, #ARGV, 2 do
  holders[#holders + 1] = redis.call('HGET', gate_key.holders, holder_field(gate, ARGV[at], ARGV[at + 1])) or ''
end
return holders
