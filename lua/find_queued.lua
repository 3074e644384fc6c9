-- Finds the one message of the outbox that can hold an order. A message
-- is named for its worker and last order, and a worker's ids only rise.
--
-- ARGV: the name that a message ending with the order would have.
-- Returns {gate state, message or ''}.

local found = redis.call('ZRANGEBYLEX', gate_key.ids, '[' .. ARGV[1], '+', 'LIMIT', 0, 1)[1]
return {read_gate().state, found and redis.call('HGET', gate_key.outbox, found) or ''}
