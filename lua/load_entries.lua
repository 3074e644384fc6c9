-- Writes entries into a closed gate, none of them with a place. It follows entry.lua.
--
-- ARGV: token, the highest serial among them; then the shopper and the entry's line for each.
-- Returns 1 if the caller still has the gate closed.

if not closed_by(read_gate(), ARGV[1]) then
  return 0
end
local line, shoppers = new_line(), {}
for at = 3, #ARGV, 2 do
  shoppers[#shoppers + 1] = ARGV[at]
end
read_entries(shoppers)
for n, shopper in ipairs(shoppers) do
  local entry = parse_entries(ARGV[2 * n + 2])[1]
  if not find_entry(shopper, entry.id) then
    add_entry(line, shopper, entry)
  end
end
local all = change_part(line, ALL)
all.serial = math.max(all.serial or 0, tonumber(ARGV[2]))
write_entries(line)
return 1
