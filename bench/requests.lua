-- wrk script: sends each of some prepared requests at most once.
--
-- Arguments: the length of a request, their number, and wrk's number of threads.
-- The requests lie end to end in file descriptor 3. A thread that runs out of
-- them stops, so the time counted is that of the thread which worked longest.
-- Prints "result ANSWERS REFUSALS SOCKET_ERRORS MICROSECONDS REQUESTS_USED".

local ffi = require('ffi')
ffi.cdef([[
  void *mmap(void *address, size_t length, int protection, int flags, int fd, long offset);
  int clock_gettime(int clock, long *time);
]])
local PROT_READ, MAP_SHARED, CLOCK_MONOTONIC = 1, 1, 1

local threads = {}
local requests, width, count, stride, started

local function now_us()
  local time = ffi.new('long[2]')
  ffi.C.clock_gettime(CLOCK_MONOTONIC, time)
  return tonumber(time[0]) * 1000000 + math.floor(tonumber(time[1]) / 1000)
end

function setup(thread)
  thread:set('position', #threads)
  table.insert(threads, thread)
end

function init(args)
  width, count, stride = tonumber(args[1]), tonumber(args[2]), tonumber(args[3])
  requests = ffi.cast('const char *', ffi.C.mmap(nil, width * count, PROT_READ, MAP_SHARED, 3, 0))
  assert(ffi.cast('intptr_t', requests) ~= -1, 'cannot map the requests')
  started = now_us()
end

function request()
  if position >= count then
    worked = worked or now_us() - started
    wrk.thread:stop()
    return 'GET' -- Never completed, so never answered.
  end
  position = position + stride
  return ffi.string(requests + (position - stride) * width, width)
end

function done(summary)
  local used, longest, errors = 0, 0, summary.errors
  for _, thread in ipairs(threads) do
    used = math.max(used, thread:get('position'))
    longest = math.max(longest, thread:get('worked') or summary.duration)
  end
  io.write(string.format('result %d %d %d %d %d\n', summary.requests, errors.status,
    errors.connect + errors.read + errors.write, longest, used))
end
