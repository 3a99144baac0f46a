#!lua
-- A short way through submit.lua, for bare scores on a board that is one sorted set and nothing else.
-- It needs no library, because defining their functions would take longer than its work. So it spells the keys
-- of keys.lua itself. It returns nothing, and writes nothing, if the board or a player needs the long way.
-- ARGV is the rules, the operator, and then a player and a value, or else a JSON list of values and players.
local call, prefix, operator = redis.call, KEYS[1], ARGV[2]
local ranking = prefix .. 'ranking:all'
local meta = call('HMGET', prefix .. 'meta', 'plain', 'format')
if meta[1] ~= ARGV[1] or meta[2] ~= '3'
  or call('EXISTS', prefix .. 'attributes', prefix .. 'receipts', prefix .. 'jobs', prefix .. 'details:all') > 0 then
  return
end

-- Whoever has a name is listed already.
local function list_newcomers(players)
  local names, entries, count = call('HMGET', prefix .. 'names', unpack(players)), {}, 0
  for i = 1, #players do
    if not names[i] then entries[count + 1], entries[count + 2], count = '0', players[i]:lower() .. '\n' .. players[i], count + 2 end
  end
  if count > 0 then call('ZADD', prefix .. 'roster', unpack(entries)) end
  call('ZADD', prefix .. 'periods', 'inf', 'all')
end

-- One score. Returns the old value and rank, if any, and the new ones, as text: that is quicker to parse.
if ARGV[4] then
  local player, new = ARGV[3], ARGV[4]
  local old = call('ZSCORE', ranking, player)
  if not old then
    if call('HEXISTS', prefix .. 'banned', player) == 1 then return end
    list_newcomers({player})
    call('ZADD', ranking, new, player)
    return new .. ' ' .. call('ZCOUNT', ranking, '-inf', '(' .. new) + 1
  end
  if operator == 'sum' then
    if math.abs(old + new) >= 2 ^ 53 then return end
    new = string.format('%d', old + new)
  end
  local before = old .. ' ' .. call('ZCOUNT', ranking, '-inf', '(' .. old) + 1
  if old == new or (operator == 'best' and tonumber(old) < tonumber(new)) then return before .. ' ' .. before end
  call('ZADD', ranking, new, player)
  return before .. ' ' .. new .. ' ' .. call('ZCOUNT', ranking, '-inf', '(' .. new) + 1
end

-- Many, which are not sums. Returns how many changed a score.
local flat, players = cjson.decode(ARGV[3]), {}
for i = 2, #flat, 2 do players[i / 2] = flat[i] end
for _, ban in ipairs(call('EXISTS', prefix .. 'banned') == 1 and call('HMGET', prefix .. 'banned', unpack(players)) or {}) do
  if ban then return end
end
local size = call('ZCARD', ranking)
local changed = call('ZADD', ranking, 'CH', operator == 'best' and 'LT' or 'CH', unpack(flat))
if call('ZCARD', ranking) > size then list_newcomers(players) end
return changed
