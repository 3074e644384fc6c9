-- Names the shoppers whose turn may be next, for a node to check against the blocks.
-- With nobody left to serve and every win stored, it ends the state `drawing`.
--
-- ARGV: most shoppers.
-- Returns {report, shopper...}.

local gate = read_gate()
local stock = gate.state == 'open' and open_stock(gate)
local line = stock and stock.line
if not line then
  return {cjson.encode(report(gate))}
end

local reply, queues = {''}, fitting_queues(stock)
for queue in next_turn, queues do
  reply[#reply + 1] = queue.shopper
  if #reply > tonumber(ARGV[1]) then
    break
  end
  advance(queue)
end

local function all_stored(correlations)
  for correlation in pairs(correlations or {}) do
    if redis.call('HEXISTS', gate_key.outbox, correlation) == 1 then
      return false
    end
  end
  return true
end

local all = read_part(line, ALL)
if all.draw == 'placed' and #reply == 1 and all_stored(all.granting) then
  read_all(stock)
  change_part(line, ALL).draw, all.granting = 'served', nil
  write_line(line)
  gate.version = redis.call('HINCRBY', gate_key.gate, 'version', 1)
end
reply[1] = cjson.encode(report(gate, stock))
return reply
