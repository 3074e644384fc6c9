-- Gives units to the first entries that fit, and skips those that may not have them. It stops
-- at a shopper whom the node has not checked. It follows entry.lua, turns.lua and batch.lua.
--
-- A request is a shopper from next_in_line.lua, a ticket, and '1' if they are blocked.
-- Answers: g if the line has moved, and otherwise -.

local blocked = {}
for n, shopper in ipairs(shoppers) do
  blocked[shopper] = ARGV[FIRST_REQUEST + n * REQUEST_WIDTH - 1] == '1'
end
read_entries(shoppers)

local holders, wins, changes, winners = {}, {}, {}, {}

local function waiting_at_head(queue)
  for _, entry in ipairs(entries_of[queue.shopper]) do
    if entry.standing == 'j' and entry.place == queue.place and entry.item == queue.item.id then
      return entry
    end
  end
end

-- Returns the place that the entry's order takes in its holder, or nil if a limit forbids it.
local function place_of_order(holder, item, entry)
  if gate.allowance == 0 and not item.allowance then
    return not holder and item.id or nil
  end
  local place = item.id .. '/@' .. entry.id
  local taken, remaining = read_allowance(gate, item, holder, place)
  return not taken and tonumber(entry.quantity) <= remaining and place or nil
end

local function take_turn(ticket, shopper, item, entry)
  local field = holder_field(gate, item.id, shopper)
  local holder = holders[field] or redis.call('HGET', gate_key.holders, field)
  local place = not blocked[shopper] and place_of_order(holder, item, entry)
  if not place then
    leave_line(line, shopper, entry, blocked[shopper] and 'b' or 'l')
    changes[#changes + 1] = spell_change(line, ticket, shopper, entry)
    return
  end
  leave_line(line, shopper, entry, 'g')
  move(item, tonumber(entry.quantity), 0)
  item.wins, item.changed, winners[entry] = item.wins + 1, true, ticket
  holders[field] = with_order(holder, ticket .. ' ' .. entry.quantity .. ' ' .. place)
  local terms = entry.price .. string.match(item.won_terms, ' .*') -- It wins at the price that it entered at.
  wins[#wins + 1] = ticket .. ' ' .. entry.quantity .. '@' .. entry.id .. ' ' .. place .. ' ' .. terms .. ' ' .. shopper .. '\n'
end

local queues, turns, last_ticket = line and fitting_queues(stock) or {}, 0, nil
for queue in next_turn, queues do
  if turns == #shoppers or gate.backlog + turns >= backlog_limit or blocked[queue.shopper] == nil then
    break
  end
  local entry = waiting_at_head(queue)
  if entry then
    last_ticket = ARGV[FIRST_REQUEST + turns * REQUEST_WIDTH + 1]
    take_turn(last_ticket, queue.shopper, queue.item, entry)
  end
  turns = turns + 1
  advance(queue)
end
if turns == 0 then
  return answer('-')
end

if last_ticket then
  record(table.concat(wins) .. table.concat(changes), #wins + #changes, last_ticket, line.offer_terms)
end
for entry, order in pairs(winners) do
  entry.grant = ' ' .. order .. ' ' .. correlation
end
for field, holder in pairs(holders) do
  redis.call('HSET', gate_key.holders, field, holder)
end
for _, queue in ipairs(queues) do
  commands[queue.key] = commands[queue.key] or queue.passed > 0 and {'LTRIM', queue.key, queue.passed, -1} or nil
end
if last_ticket and is_drawing(line) then
  local all = change_part(line, ALL)
  all.granting = all.granting or {}
  all.granting[correlation] = true
end
write_entries(line)
return answer('g')
