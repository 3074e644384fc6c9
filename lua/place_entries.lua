-- Puts entries at the front of their lines, one after the other, so the last in line comes
-- first. One that has a place, or waits no more, is passed over. So two callers who send the
-- same list give it the same order. It follows entry.lua.
--
-- ARGV: a loader's token or '', and else the epoch of an open gate that awaits its draw;
--   '1' to say that the draw is complete; then the shopper and the entry's id for each.
-- Returns 1 if the gate is still as the caller expects.

local gate, line = read_gate(), new_line()
if not closed_by(gate, ARGV[1]) and not (gate.state == 'open' and gate.epoch == tonumber(ARGV[2])) then
  return 0
elseif read_part(line, ALL).draw then
  return 1
end
local shoppers = {}
for at = 4, #ARGV, 2 do
  shoppers[#shoppers + 1] = ARGV[at]
end
read_entries(shoppers)
for n, shopper in ipairs(shoppers) do
  local entry = find_entry(shopper, ARGV[2 * n + 3])
  if entry and entry.standing == 'd' then
    give_place(line, shopper, entry, 'front')
  end
end
if ARGV[3] == '1' then
  change_part(line, ALL).draw = 'placed'
end
write_entries(line)
return 1
