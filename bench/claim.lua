-- wrk script: each request bears the next shopper's token.
--
-- Arguments: the length of a token, their number, wrk's number of threads, the
-- method, and the text of the headers up to the token.
-- The tokens lie end to end in file descriptor 3. They are mapped and not read,
-- because wrk starts each thread's load while it still sets up the next.
-- Prints "result ANSWERS REFUSALS SOCKET_ERRORS MICROSECONDS TOKENS_USED".

local ffi = require('ffi')
ffi.cdef('void *mmap(void *address, size_t length, int protection, int flags, int fd, long offset);')
local PROT_READ, MAP_SHARED = 1, 1

local threads = {}
local tokens, width, count, stride, buffer, token_at, length

function setup(thread)
  thread:set('position', #threads)
  table.insert(threads, thread)
end

function init(args)
  width, count, stride = tonumber(args[1]), tonumber(args[2]), tonumber(args[3])
  tokens = ffi.cast('const char *', ffi.C.mmap(nil, width * count, PROT_READ, MAP_SHARED, 3, 0))
  assert(ffi.cast('intptr_t', tokens) ~= -1, 'cannot map the tokens')

  local head = args[4] .. ' ' .. wrk.path .. ' HTTP/1.1\r\nHost: ' .. wrk.headers.Host
    .. '\r\nContent-Length: 0\r\n' .. args[5]
  local template = head .. string.rep(' ', width) .. '\r\n\r\n'
  length, token_at = #template, #head
  buffer = ffi.new('char[?]', length + 1, template)
end

function request()
  ffi.copy(buffer + token_at, tokens + position % count * width, width)
  position = position + stride
  return ffi.string(buffer, length)
end

function done(summary)
  local used, errors = 0, summary.errors
  for _, thread in ipairs(threads) do
    used = math.max(used, thread:get('position'))
  end
  io.write(string.format('result %d %d %d %d %d\n', summary.requests, errors.status,
    errors.connect + errors.read + errors.write, summary.duration, used))
end
