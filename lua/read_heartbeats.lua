-- Reads the reports of the nodes that beat lately, and forgets the others.
--
-- ARGV: greatest age (ms).
-- Returns the reports.

local now, reports = now_ms(), {}
local beats = redis.call('HGETALL', catalog_key.nodes)
for at = 1, #beats, 2 do
  local beat_at, text = string.match(beats[at + 1], '^(%d+) (.*)$')
  if now - beat_at <= tonumber(ARGV[1]) then
    reports[#reports + 1] = text
  else
    redis.call('HDEL', catalog_key.nodes, beats[at])
  end
end
return reports
