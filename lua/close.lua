-- Closes a gate for loading. The lease keeps a second loader out for as long as
-- the first renews it. The outbox and the replay memory stay.
--
-- ARGV: token, lease (ms), the ledger's epoch, '1' to close even a sound gate.
-- Returns 1 if the caller now has the gate closed.

local gate, now = read_gate(), now_ms()
if closed_by(gate, ARGV[1]) then
  return 1 -- A late copy of the call must not erase the holders loaded since.
elseif gate.state == 'closed' and gate.lease > now then
  return 0
elseif gate.state == 'open' and gate.epoch >= tonumber(ARGV[3]) and ARGV[4] ~= '1' then
  -- A higher epoch means that another loader has finished since the caller looked.
  return 0
end

drop_line()
redis.call('UNLINK', gate_key.holders)
redis.call('HSET', gate_key.holders, '', '') -- Tells a gate with no holders from one that lost them.
redis.call('HSET', gate_key.gate, 'layout', LAYOUT, 'state', 'closed', 'token', ARGV[1],
  'lease', int(now + ARGV[2]), 'run_id', run_id())
return 1
