-- What the scripts that decide a node's batch start with. Each records its changes in the
-- outbox in the same step, so that no crash can fall between making and recording them.
--
-- ARGV: node, sequence, deadline (ms), correlation prefix, backlog limit, requests
--   a second (0 for no limit), '1' if the batch waits for the broker's confirm or
--   else '0'; then three values for each request, of which the first is the shopper.
-- Returns {report, correlation id, message or ''}. The report's answers hold a word for each
--   request. A batch that changed nothing because it was too late has no answers.
-- luacheck: no unused

local FIRST_REQUEST, REQUEST_WIDTH = 8, 3

local node, sequence, deadline = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local correlation_prefix, backlog_limit, rate, waits = ARGV[4], tonumber(ARGV[5]), tonumber(ARGV[6]), ARGV[7]
local ARGV, gate = ARGV, read_gate() -- A local is found faster.

local function reply(answers, stock, correlation, message)
  local result = report(gate, stock)
  result.answers = answers
  return {cjson.encode(result), correlation or '', message or ''}
end

-- A node has one batch in flight for each gate, so its last one is all there is
-- to remember. An earlier one is a late copy that nobody waits for.
local remembered = redis.call('HGET', gate_key.replies, node)
if remembered then
  local last_sequence, correlation, answers = string.match(remembered, '^(%d+) (%S+) (.*)$')
  if sequence < tonumber(last_sequence) then
    return reply('')
  elseif sequence == tonumber(last_sequence) then
    redis.call('HSET', gate_key.replies, node, remembered) -- WAIT counts only a connection that wrote.
    return reply(answers, nil, correlation, redis.call('HGET', gate_key.outbox, correlation))
  end
end

local time_us = now_us()
local now = math.floor(time_us / 1000)
if gate.state ~= 'open' or now > deadline then
  return reply('')
end
local stock = open_stock(gate, now) -- No win is dated before the release that it came from.
local line = stock.line

-- Returns a list with a place for each request. Growing one costs more than filling it.
local function new_list()
  return {unpack(ARGV, 1, (#ARGV - FIRST_REQUEST + 1) / REQUEST_WIDTH)}
end

local shoppers = new_list()
for n = 1, #shoppers do
  shoppers[n] = ARGV[FIRST_REQUEST + (n - 1) * REQUEST_WIDTH]
end

local function decide_all(decide)
  local words = new_list()
  for n = 1, #shoppers do
    words[n] = decide(n, FIRST_REQUEST + (n - 1) * REQUEST_WIDTH)
  end
  return table.concat(words, ' ')
end

local correlation, message = '-', nil

-- Puts a message of that many lines into the outbox, and the items' new counts into the
-- gate. Package message describes the format, and reads it.
local function record(lines, count, last_ticket, pay_terms)
  local header = {'2', gate.activity, int(gate.epoch), int(now), gate.currency, gate.scope, pay_terms or gate.pay_terms, waits}
  correlation, message = correlation_prefix .. last_ticket, table.concat(header, ' ') .. '\n' .. lines
  gate.version, gate.backlog = gate.version + 1, gate.backlog + count
  redis.call('HSET', gate_key.outbox, correlation, message)
  redis.call('ZADD', gate_key.sent, int(now), correlation)
  redis.call('ZADD', gate_key.ids, '0', correlation)
  redis.call('HSET', gate_key.gate, 'version', int(gate.version), 'backlog', int(gate.backlog))
  for _, item in pairs(stock.items) do
    if item and item.changed then
      write_counts(item)
    end
  end
end

local function answer(answers)
  redis.call('HSET', gate_key.replies, node, ARGV[2] .. ' ' .. correlation .. ' ' .. answers)
  return reply(answers, stock, correlation, message)
end
