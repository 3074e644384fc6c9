-- Applies a pending revision, unless it would break what is taken, queued
-- claims included. A refusal is remembered, so that a second applier cannot
-- let the revision in after the first has reported it refused.
--
-- ARGV: epoch, revision, spec (see write_spec in stock.lua); then, if a stop has
--   overtaken the edit, the spec of the revision before, which has the stop without the edit.
-- Returns 'applied', 'later' if it cannot be applied yet, or a refusal:
--   'stock TAKEN BOUND', 'dropped ITEM', 'free ITEM', 'fixed WHAT', 'deleted', 'draw' or 'earlier'.

local gate, revision, spec = read_gate(), tonumber(ARGV[2]), cjson.decode(ARGV[3])
if gate.state ~= 'open' or gate.epoch ~= tonumber(ARGV[1]) or revision < gate.revision then
  return 'later'
elseif revision == gate.revision then
  return 'applied'
end
local refused_revision, refusal = string.match(gate.refused or '', '^(%d+) (.*)$')
if refused_revision and revision <= tonumber(refused_revision) then
  return refusal
end

local current, ids = read_all(open_stock(gate))
local proposed, line = read_all(new_stock(spec.stock)), current.line

-- A free win is sold only once it is stored. Until then, an overbooked payment could take its unit.
local function must_wait(item, revised)
  return item.price == '0' and item.taken > item.sold and gate.backlog > 0 and revised and revised.overbook > 0
end

local function changed_terms()
  if spec.fields.scope ~= gate.scope then return 'limit_scope' end
  if spec.fields.currency ~= gate.currency then return 'currency' end
  if (spec.fields.allowance == '0') ~= (gate.allowance == 0) then return 'whether there is a max_per_shopper' end
  for _, id in ipairs(ids) do
    local item, revised = current.items[id], proposed.items[id]
    if revised and revised.pool ~= item.pool then return 'the pool of item ' .. id end
    if revised and (not revised.allowance) ~= (not item.allowance) then return 'whether item ' .. id .. ' has a max_per_shopper' end
    if revised and revised.codes_per ~= item.codes_per and item.wins > 0 then
      return 'whether item ' .. id .. " has the shop's own codes, and what gets one,"
    end
  end
end

local function changed_draw()
  if not line or read_part(line, ALL).entries == 0 then return nil end
  if (line.opens > 0) ~= (string.find(spec.fields.line, '^[1-9]') ~= nil) then return 'draw' end
  if line.opens > 0 and tonumber(spec.fields.starts) < gate.starts then return 'earlier' end
end

-- Decides as sale.CheckEdit does.
local function objection()
  local in_use, stock_before = false, {}
  for _, id in ipairs(ids) do
    local item = current.items[id]
    local used = item.wins > 0 or line and read_part(line, id).entries > 0
    if used and spec.deleted then return 'deleted' end
    if used and not proposed.items[id] then return 'dropped ' .. id end
    if used and line and proposed.items[id].overbook > 0 and (read_part(line, id).free or 0) > 0 then return 'free ' .. id end
    in_use = in_use or used
    for _, bound in ipairs(item.bounds) do
      stock_before[bound.name] = bound.stock
    end
  end
  local fixed = in_use and changed_terms()
  if fixed then return 'fixed ' .. fixed end
  for _, item in pairs(proposed.items) do
    for _, bound in ipairs(item.bounds) do
      -- Overbooked holds may exceed the stock already, which must not block other edits.
      local lowered = bound.stock < (stock_before[bound.name] or 0)
      if bound.taken > bound.capacity or (lowered and bound.taken > bound.stock) then
        return 'stock ' .. int(bound.taken) .. ' ' .. bound.name
      end
    end
  end
end

-- A gate that has the edit under its old number takes it under the new one too.
-- So this one has the old terms, and the stop alone changes none of them.
local function hold_back(answer)
  if ARGV[4] and gate.revision < revision - 1 then
    write_spec(cjson.decode(ARGV[4]))
  end
  return answer
end

for _, id in ipairs(ids) do
  if must_wait(current.items[id], proposed.items[id]) then
    return hold_back('later')
  end
end
refusal = changed_draw() or objection()
if refusal then
  redis.call('HSET', gate_key.gate, 'refused', ARGV[2] .. ' ' .. refusal)
  return hold_back(refusal)
end
write_spec(spec)
return 'applied'
