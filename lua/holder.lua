-- Holders, which follow the prelude in every script. A holder is a shopper's live
-- orders: its field is "SCOPE:SHOPPER", and its value has a line for each order,
-- "ORDER QUANTITY PLACE". The place is ITEM, or ITEM/KEY for a claim with an
-- idempotency key. Only under an allowance is there more than one line.
-- luacheck: no unused

-- The scope is the item, or empty where a limit spans the activity.
local function holder_field(gate, item_id, shopper)
  return (gate.scope == 'item' and gate.allowance == 0 and item_id or '') .. ':' .. shopper
end

local function with_order(holder, order)
  return holder and holder ~= '' and holder .. '\n' .. order or order
end

-- Returns the holder without the order that has this id or this place, and whether it had one.
local function without_order(holder, order_id, place)
  local rest, found = '', false
  for line, id, its_place in string.gmatch(holder, '((%d+) %d+ (%S+))') do
    if id == order_id or its_place == place then
      found = true
    else
      rest = with_order(rest, line)
    end
  end
  return rest, found
end

-- Under an allowance, returns the id of the holder's order in the place that a
-- claim wants, if any, and how many more units of the item the shopper may take.
local function read_allowance(gate, item, holder, wanted)
  local repeated, all, of_item = nil, 0, 0
  if holder then
    local wanted_place = string.match(wanted, '%S+$')
    for id, quantity, place, item_id in string.gmatch(holder, '(%d+) (%d+) (([^/%s]+)%S*)') do
      repeated, all = place == wanted_place and id or repeated, all + quantity
      of_item = of_item + (item_id == item.id and quantity or 0)
    end
  end
  local remaining = gate.allowance > 0 and gate.allowance - all or math.huge
  if item.allowance and item.allowance - of_item < remaining then
    remaining = item.allowance - of_item
  end
  return repeated, remaining > 0 and remaining or 0
end
