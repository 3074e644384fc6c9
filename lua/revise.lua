-- Applies a pending revision, unless it would break what is taken, queued
-- claims included. A refusal is remembered, so that a second applier cannot
-- let the revision in after the first has reported it refused.
--
-- ARGV: epoch, revision, spec (see write_spec).
-- Returns 'applied', 'later' if it cannot be applied yet, or a refusal:
--   'stock ITEM TAKEN', 'dropped ITEM', 'limit_scope', 'currency' or 'deleted'.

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

local function objection(id, item)
  if item.wins == 0 then return nil end
  if spec.deleted then return 'deleted' end
  if spec.fields.scope ~= gate.scope then return 'limit_scope' end
  if spec.fields.currency ~= gate.currency then return 'currency' end
  if not spec.items[id] then return 'dropped ' .. id end
  -- Overbooked holds may already exceed the stock; that must not block other edits.
  local terms = parse_terms(spec.items[id])
  if item.taken > terms.stock + terms.overbook or (terms.stock < item.stock and item.taken > terms.stock) then
    return 'stock ' .. id .. ' ' .. int(item.taken)
  end
end

-- A free win is sold only once it is stored. Until then, an overbooked payment could take its unit.
local function must_wait(id, item)
  return item.price == '0' and item.taken > item.sold and gate.backlog > 0
    and spec.items[id] and parse_terms(spec.items[id]).overbook > 0
end

for _, id in ipairs(item_ids()) do
  local item = read_item(id)
  if item and must_wait(id, item) then
    return 'later'
  end
  refusal = item and objection(id, item)
  if refusal then
    redis.call('HSET', gate_key.gate, 'refused', ARGV[2] .. ' ' .. refusal)
    return refusal
  end
end
write_spec(spec)
return 'applied'
