-- Fails as a claim would on a Redis that answers but takes no writes: one that
-- is full, a replica, cut off from its disk or closed to this user.
--
-- Leaves nothing behind, in the keys or in the log.

read_catalog()
redis.set_repl(redis.REPL_NONE)
redis.call('HSET', catalog_key.meta, 'probe', int(now_ms()))
return redis.call('HDEL', catalog_key.meta, 'probe')
