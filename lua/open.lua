-- Gives a closed gate its terms and counts, and opens it.
--
-- ARGV: token, epoch, spec (see write_spec in stock.lua) with counts = {ITEM = COUNTS},
--   '1' if the line was loaded in its drawn order.
-- Returns 1 if the gate is open at that epoch.

local gate, spec = read_gate(), cjson.decode(ARGV[3])
if not closed_by(gate, ARGV[1]) then
  return (gate.state == 'open' and gate.epoch == tonumber(ARGV[2])) and 1 or 0
end

local backlog = redis.call('EXISTS', gate_key.outbox) == 1 and math.max(gate.backlog, 1) or 0
redis.call('DEL', gate_key.gate)
redis.call('HSET', gate_key.gate, 'layout', LAYOUT, 'state', 'open', 'run_id', gate.run_id,
  'epoch', ARGV[2], 'backlog', int(backlog))
for id, counts in pairs(spec.counts) do
  redis.call('HSET', gate_key.gate, 'c:' .. id, counts)
end
if ARGV[4] == '1' then
  local line = new_line()
  change_part(line, ALL).draw = 'served'
  write_line(line)
end
write_spec(spec)
return 1
