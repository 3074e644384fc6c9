-- Reads a gate.
--
-- ARGV: '1' to include the items.
-- Returns the report, with the time and the outbox's longest-unsent message.

local gate = read_gate()
local reply = report(gate, ARGV[1] == '1' and gate.state == 'open' and read_all(open_stock(gate)))
reply.now, reply.oldest_id = now_ms(), redis.call('ZRANGE', gate_key.sent, 0, 0)[1]
reply.holders = math.max(redis.call('HLEN', gate_key.holders) - 1, 0)
return cjson.encode(reply)
