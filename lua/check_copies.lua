-- Says which of a node's copies still have their messages in the outbox.
--
-- ARGV: correlation id...
-- Returns {gate state, epoch, a '1' or a '0' for each id}.

local gate, present = read_gate(), {}
for n, id in ipairs(ARGV) do
  present[n] = redis.call('HEXISTS', gate_key.outbox, id)
end
return {gate.state, int(gate.epoch), table.concat(present)}
