-- Removes messages that the ledger now has from the outbox.
--
-- ARGV: correlation id, number of claims for each.

local gate, cleared = read_gate(), 0
for at = 1, #ARGV, 2 do
  if redis.call('HDEL', gate_key.outbox, ARGV[at]) == 1 then
    cleared = cleared + tonumber(ARGV[at + 1])
  end
  redis.call('ZREM', gate_key.sent, ARGV[at])
  redis.call('ZREM', gate_key.ids, ARGV[at])
end
if cleared > 0 and gate.layout then
  local empty = redis.call('EXISTS', gate_key.outbox) == 0
  redis.call('HSET', gate_key.gate, 'backlog', int(empty and 0 or math.max(gate.backlog - cleared, 1)))
end
return cleared
