-- Decides a batch of entries. It follows entry.lua, rate.lua, batch.lua and wish.lua.
--
-- Answers: w entered, w<entry> revived, y<entry> already entered, x entries closed, o in stock,
--   m the activity has too many entries, k the shopper has; and refusals as in claim.lua.

-- These are sale.MaxEntries and sale.MaxShopperEntries.
local MAX_ENTRIES, MAX_SHOPPER_ENTRIES = 5000000, 200

local for_draw = line and line.opens > 0 and now < gate.starts
local changes, last_ticket = {}, nil
read_entries(shoppers)

-- Returns the shopper's waiting entry, and a withdrawn one, for the item, its pool or the whole activity.
local function entries_in_scope(shopper, item)
  local withdrawn
  for _, entry in ipairs(entries_of[shopper]) do
    local other = stock.items[entry.item]
    if gate.scope == 'activity' or other == item or item.pool and other and other.pool == item.pool then
      if is_waiting(entry) then
        return entry
      end
      withdrawn = entry.standing == 'x' and entry or withdrawn
    end
  end
  return nil, withdrawn
end

local function refusal_of_anyone(item, quantity)
  if not item then return 'u' end
  if now >= item.ends then return 'e' end
  if item.paused then return 'z' end
  if not line or not (for_draw or line.waitlist) then return 'x' end
  if now < (for_draw and line.opens or gate.starts) then return 'n' end
  if quantity > item.max_quantity then return 'q' end
  if gate.backlog + #changes >= backlog_limit then return 'f' end
end

local function refusal_of_holder(holder, item, quantity)
  if not item.has_allowance then
    return holder and 'a' .. string.match(holder, '^%d+')
  end
  local _, remaining = read_allowance(gate, item, holder, item.id)
  return quantity > remaining and 'l' .. remaining
end

local function decide(n, at)
  local shopper, wish = shoppers[n], wishes[ARGV[at + 2]]
  local item, passed = wish.item, not challenged or pass_challenge(wish.captcha)
  local refusal = refusal_of_anyone(item, wish.quantity)
  if refusal then return refusal end
  local wait_ms = rate > 0 and throttle(n)
  if wait_ms then return 'r' .. wait_ms end
  if not passed then return 'c' end
  local waiting, withdrawn = entries_in_scope(shopper, item)
  if waiting then return 'y' .. waiting.id end
  refusal = refusal_of_holder(holders[n], item, wish.quantity)
  if refusal then return refusal end
  if wish.price ~= '' and wish.price ~= item.price then return 'p' end
  if not item.withheld and wish.quantity <= select(2, available(item)) then return 'o' end

  -- A revived entry keeps its id, so withdrawing and entering again cannot swell the list.
  local entry = for_draw and withdrawn
  local ticket, quantity = string.match(ARGV[at + 1], '^(%d+) (%d+)')
  if entry then
    count_entry(line, shopper, entry, -1)
    entry.standing, entry.quantity, entry.item, entry.price = 'd', quantity, item.id, item.price
    count_entry(line, shopper, entry, 1)
  else
    if read_part(line, ALL).entries >= MAX_ENTRIES then return 'm' end
    if #entries_of[shopper] >= MAX_SHOPPER_ENTRIES then return 'k' end
    entry = {id = ticket, standing = 'd', quantity = quantity, item = item.id, price = item.price, place = '0', grant = ''}
    add_entry(line, shopper, entry)
  end
  if not for_draw then
    give_place(line, shopper, entry, 'back')
  end
  changes[#changes + 1], last_ticket = spell_change(line, ticket, shopper, entry), ticket
  return entry.id == ticket and 'w' or 'w' .. entry.id
end

local answers = decide_all(decide)
if last_ticket then
  record(table.concat(changes), #changes, last_ticket)
  write_entries(line)
end
write_attempts()
return answer(answers)
