-- Finds the messages of the outbox that hold some orders. A message is named for
-- its worker and last order, so only the next one by name can hold an order.
--
-- ARGV: for each order, the name that a message ending with it would have.
-- Returns {gate state, epoch, then the correlation id and the text of each}.

local gate = read_gate()
local reply, messages, found = {gate.state, int(gate.epoch)}, {}, {}
if redis.call('EXISTS', gate_key.ids) == 0 then
  return reply
end
for _, name in ipairs(ARGV) do
  local id = redis.call('ZRANGEBYLEX', gate_key.ids, '[' .. name, '+', 'LIMIT', 0, 1)[1]
  if id and not found[id] then
    messages[id] = messages[id] or redis.call('HGET', gate_key.outbox, id) or ''
    found[id] = string.find(messages[id], '\n' .. string.match(name, '%d+$') .. ' ', 1, true)
    if found[id] then
      table.insert(reply, id)
      table.insert(reply, messages[id])
    end
  end
end
return reply
