-- What the gate scripts read of the items, and tell of them. Every script has these.
-- luacheck: no unused

-- Returns an empty stock, with the gate's line if it keeps one. The time (ms) is optional.
local function open_stock(gate, now)
  local stock, line = new_stock(), read_line(gate, now)
  stock.line, stock.now = line, now or line and line.now
  function stock.state_of(item)
    return withheld(line, item) or stock_state(item)
  end
  return stock
end

-- The reply of the gate scripts, with the items of a stock if one is given. It leaves
-- releases to the reader's clock, so that it stays true as long as its version does.
local function report(gate, stock)
  local reply = {
    state = gate.state, epoch = gate.epoch, version = gate.version, revision = gate.revision,
    backlog = gate.backlog, items = {},
  }
  local line = stock and stock.line
  if line then
    line.wanted, reply.due = {}, line.selling and is_drawing(line)
  end
  for id, item in pairs(stock and stock.items or {}) do
    if item then
      local kept = withheld(line, item)
      reply.due = reply.due or kept == 'all_held'
      reply.items[id] = {
        available = kept == 'all_held' and 0 or (in_stock(item)), state = kept or whole_state(item),
        news = item.was ~= stock.state_of(item), taken = item.taken, sold = item.sold, wins = item.wins,
        entries = line and read_part(line, id).entries or nil, waiting = line and read_part(line, id).waiting or nil,
      }
    end
  end
  return reply
end
