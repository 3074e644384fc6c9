-- Writes holders into a closed gate.
--
-- ARGV: token; then field, value for each holder.
-- Returns 1 if the caller still has the gate closed.

if not closed_by(read_gate(), ARGV[1]) then
  return 0
end
redis.call('HSET', gate_key.holders, unpack(ARGV, 2))
return 1
