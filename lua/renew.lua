-- Extends a loader's lease on a closed gate.
--
-- ARGV: token, lease (ms).
-- Returns 1 if the caller still has the gate closed.

if not closed_by(read_gate(), ARGV[1]) then
  return 0
end
redis.call('HSET', gate_key.gate, 'lease', int(now_ms() + ARGV[2]))
return 1
