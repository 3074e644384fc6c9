-- Records a node's report, and says where the catalog stands.
--
-- ARGV: node ('' only to ask), report ('' to leave).
-- Returns the time, the index's generation and version, and the barrier.

local meta, now = read_catalog(), now_ms()
if ARGV[1] ~= '' then
  redis.set_repl(redis.REPL_NONE) -- The next beat replaces it, so it need not last.
  if ARGV[2] == '' then
    redis.call('HDEL', catalog_key.nodes, ARGV[1])
  else
    redis.call('HSET', catalog_key.nodes, ARGV[1], int(now) .. ' ' .. ARGV[2])
  end
end
return cjson.encode({
  now = now, generation = meta.generation or '', version = meta.version,
  barrier = redis.call('GET', catalog_key.barrier) or '',
})
