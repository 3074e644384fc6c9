-- Hands out messages of the outbox for resending, and notes the time
-- so that no other relay takes them too.
--
-- ARGV: last sent at or before (ms), most messages.
-- Returns correlation id, message for each.

read_gate() -- Refuses a newer layout.
local now, messages = int(now_ms()), {}
for _, id in ipairs(redis.call('ZRANGEBYSCORE', gate_key.sent, '-inf', ARGV[1], 'LIMIT', 0, ARGV[2])) do
  local message = redis.call('HGET', gate_key.outbox, id)
  if message then
    redis.call('ZADD', gate_key.sent, now, id)
    table.insert(messages, id)
    table.insert(messages, message)
  else
    redis.call('ZREM', gate_key.sent, id)
  end
end
return messages
