-- Entries, for the scripts that read or change them. Nothing is written before write_entries.
--
-- Hash `entries` has a field for each shopper, with a line for each of their entries:
-- "ID STANDING QUANTITY ITEM PRICE PLACE", and for a winner " ORDER CORRELATION_ID".
-- Package message names the standings. The place is 0 until the entry has one.
--
-- A queue's element is a rank, a place and the shopper. One that leaves the line stays in
-- its queue until it comes up, and its place goes into `gone`, so positions need no renumbering.
-- luacheck: no unused

local QUEUED, PLACE = '>I3I3', '>I3'

local entries_of, changed_shoppers, commands = {}, {}, {}

local function parse_entries(text)
  local entries = {}
  if text then
    for id, standing, quantity, item, price, place, grant in string.gmatch(text, '(%d+) (%a) (%d+) (%S+) (%d+) (%d+)([^\n]*)') do
      entries[#entries + 1] = {id = id, standing = standing, quantity = quantity, item = item, price = price, place = place, grant = grant}
    end
  end
  return entries
end

-- Fills entries_of for the shoppers.
local function read_entries(shoppers)
  for n, text in ipairs(shoppers[1] and redis.call('HMGET', gate_key.entries, unpack(shoppers)) or {}) do
    entries_of[shoppers[n]] = parse_entries(text)
  end
end

local function find_entry(shopper, id)
  for _, entry in ipairs(entries_of[shopper]) do
    if entry.id == id then
      return entry
    end
  end
end

local function is_waiting(entry)
  return entry.standing == 'd' or entry.standing == 'j'
end

local function count_entry(line, shopper, entry, sign)
  local part, all = change_part(line, entry.item), change_part(line, ALL)
  part.entries, all.entries = part.entries + sign, all.entries + sign
  part.waiting = part.waiting + (is_waiting(entry) and sign or 0)
  if entry.price == '0' then
    part.free = (part.free or 0) + sign
  end
  changed_shoppers[shopper] = true
end

local function add_entry(line, shopper, entry)
  table.insert(entries_of[shopper], entry)
  count_entry(line, shopper, entry, 1)
end

local function add_argument(command, key, value)
  commands[key] = commands[key] or {command, key}
  table.insert(commands[key], value)
end

-- Puts a waiting entry at the 'front' or the 'back' of its item's line.
local function give_place(line, shopper, entry, side)
  local part, all, step = change_part(line, entry.item), change_part(line, ALL), side == 'back' and 1 or -1
  part[side], all[side] = part[side] + step, all[side] + step
  part.wants[entry.quantity] = (part.wants[entry.quantity] or 0) + 1
  entry.standing, entry.place, changed_shoppers[shopper] = 'j', int(part[side]), true
  local element = struct.pack(QUEUED, all[side], part[side]) .. shopper
  add_argument(side == 'back' and 'RPUSH' or 'LPUSH', queue_key(entry.item, entry.quantity), element)
end

local function gone_member(entry)
  return entry.item .. ' ' .. struct.pack(PLACE, tonumber(entry.place))
end

-- Ends an entry's wait.
local function leave_line(line, shopper, entry, standing)
  local part = change_part(line, entry.item)
  if entry.standing == 'j' then
    add_argument('ZADD', gate_key.gone, '0')
    add_argument('ZADD', gate_key.gone, gone_member(entry))
    part.wants[entry.quantity] = part.wants[entry.quantity] - 1
    if part.wants[entry.quantity] == 0 then
      local key = queue_key(entry.item, entry.quantity)
      part.wants[entry.quantity], commands[key] = nil, {'UNLINK', key}
    end
  end
  part.waiting, entry.standing, entry.place, changed_shoppers[shopper] = part.waiting - 1, standing, '0', true
end

-- Spells a change for the message. The ticket names it, and is the id of a new entry.
local function spell_change(line, ticket, shopper, entry)
  if not line.serial then
    local all = change_part(line, ALL)
    all.serial = (all.serial or 0) + 1
    line.serial = ' ' .. int(all.serial) .. ' '
  end
  return ticket .. ' @' .. (entry.id == ticket and '' or entry.id) .. line.serial .. entry.standing .. ' ' ..
    entry.quantity .. ' ' .. entry.item .. ' ' .. entry.price .. ' ' .. shopper .. '\n'
end

local function write_entries(line)
  local writes = {}
  for shopper in pairs(changed_shoppers) do
    local text = ''
    for n, e in ipairs(entries_of[shopper]) do
      text = text .. (n > 1 and '\n' or '') .. e.id .. ' ' .. e.standing .. ' ' .. e.quantity .. ' ' .. e.item .. ' ' ..
        e.price .. ' ' .. e.place .. e.grant
    end
    writes[#writes + 1] = shopper
    writes[#writes + 1] = text
  end
  if writes[1] then
    redis.call('HSET', gate_key.entries, unpack(writes))
  end
  for _, command in pairs(commands) do
    redis.call(unpack(command))
  end
  write_line(line)
end
