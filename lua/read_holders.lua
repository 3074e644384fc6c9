-- Looks up live claims in an open gate.
--
-- ARGV: item, shopper for each look-up.
-- Returns {epoch, messages in the outbox, then the holder or '' for each}, or
-- nothing if the gate is not open.

local gate = read_gate()
if gate.state ~= 'open' then
  return false
end
local reply = {int(gate.epoch), int(redis.call('ZCARD', gate_key.ids))}
local fields = {}
for at = 1, #ARGV, 2 do
  fields[#fields + 1] = holder_field(gate, ARGV[at], ARGV[at + 1])
end
if #fields > 0 then
  for n, holder in ipairs(redis.call('HMGET', gate_key.holders, unpack(fields))) do
    reply[n + 2] = holder or ''
  end
end
return reply
