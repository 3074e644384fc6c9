-- Removes the nodes' tallies that the ledger now has, unless they have grown since.
--
-- ARGV: source, SHA-1 of the tally as it was read, for each.

for at = 1, #ARGV, 2 do
  if redis.sha1hex(redis.call('HGET', catalog_key.demand, ARGV[at]) or '') == ARGV[at + 1] then
    redis.call('HDEL', catalog_key.demand, ARGV[at])
  end
end
return 1
