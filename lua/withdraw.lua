-- Decides a batch of withdrawals. It follows entry.lua and batch.lua.
--
-- A request is the shopper, a ticket and the entry's id.
-- Answers: w withdrawn, - it was already, g it has had its turn, u no such entry,
--   e ended, f outbox full.

local changes, last_ticket = {}, nil
read_entries(shoppers)

local answers = decide_all(function(n, at)
  local shopper, ticket = shoppers[n], ARGV[at + 1]
  local entry = find_entry(shopper, ARGV[at + 2])
  if not entry then return 'u' end
  if entry.standing == 'x' then return '-' end
  if not is_waiting(entry) then return 'g' end
  if now >= gate.ends then return 'e' end
  if gate.backlog + #changes >= backlog_limit then return 'f' end
  read_item(stock, entry.item) -- For the report.
  leave_line(line, shopper, entry, 'x')
  changes[#changes + 1], last_ticket = spell_change(line, ticket, shopper, entry), ticket
  return 'w'
end)

if last_ticket then
  record(table.concat(changes), #changes, last_ticket)
  write_entries(line)
end
return answer(answers)
