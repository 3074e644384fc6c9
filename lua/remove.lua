-- Removes every key of a deleted or archived activity, unless its id has since
-- been given to a new one.
--
-- ARGV: the activity's last epoch.

if read_gate().epoch > tonumber(ARGV[1]) then
  return 0
end
drop_line()
return redis.call('UNLINK', unpack(KEYS))
