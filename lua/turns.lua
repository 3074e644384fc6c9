-- Whose turn it is, for the scripts that serve the lines.
-- luacheck: no unused

local function advance(queue)
  queue.passed = queue.passed + 1
  local element = redis.call('LINDEX', queue.key, queue.passed)
  if element then
    local rank, place, after = struct.unpack(QUEUED, element)
    queue.rank, queue.place, queue.shopper = rank, int(place), string.sub(element, after)
  else
    queue.rank = nil
  end
end

-- Reads the items that have entries, and returns their queues that fit, each at its head.
local function fitting_queues(stock)
  local line, queues = stock.line, {}
  local in_order = line.opens == 0 or read_part(line, ALL).draw
  for _, id in ipairs(redis.call('HKEYS', gate_key.line)) do
    local item = read_item(stock, id)
    for _, quantity in ipairs(item and in_order and fitting_quantities(line, item) or {}) do
      queues[#queues + 1] = {item = item, quantity = quantity, key = queue_key(id, quantity), passed = -1}
      advance(queues[#queues])
    end
  end
  return queues
end

-- Returns the queue whose head is the first that still fits, or nil.
local function next_turn(queues)
  local first
  for _, queue in ipairs(queues) do
    if queue.rank and (not first or queue.rank < first.rank) then
      first = queue
    end
  end
  if first and tonumber(first.quantity) > select(2, available(first.item)) then
    first.rank = nil
    return next_turn(queues)
  end
  return first
end
