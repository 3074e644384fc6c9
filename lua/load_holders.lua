-- Writes live orders into a closed gate. An order replaces the one in its place.
--
-- ARGV: token, '1' if a holder may have several orders; then the holder's field
--   and the order's line for each.
-- Returns 1 if the caller still has the gate closed.

if not closed_by(read_gate(), ARGV[1]) then
  return 0
end
if ARGV[2] ~= '1' then
  redis.call('HSET', gate_key.holders, unpack(ARGV, 3))
  return 1
end
for at = 3, #ARGV, 2 do
  local field, order = ARGV[at], ARGV[at + 1]
  local holder = redis.call('HGET', gate_key.holders, field)
  redis.call('HSET', gate_key.holders, field, with_order(holder and without_order(holder, nil, string.match(order, '%S+$')), order))
end
return 1
