-- The start of every script that needs a board's rules. See runner.py, which answers the errors.
-- A "score" is {value, stamp, details}, or false for none.
-- Needs: keys.lua, text.lua
local rules, request = cjson.decode(ARGV[1]), cjson.decode(ARGV[2])
local stored = call('HMGET', META,
  'rules', 'format', 'jobs', 'stamp', 'details', 'front', 'first', 'days', 'refill', 'upgrading')
-- `from_sql` says that the rules were just read from SQL, and that Redis would not store them.
if not request.from_sql and (stored[1] ~= ARGV[1] or tonumber(stored[2]) ~= rules.format) then
  return redis.error_reply('STALE rules')
end
local meta = {
  jobs = stored[3],                       -- present while there are any
  last_result = tonumber(stored[4]) or 0, -- results are numbered across the board
  details = stored[5],                    -- present once a result has had any
  first = tonumber(stored[7]),            -- the rolling window's first day,
  days = tonumber(stored[8]),             -- and its length
  refill = stored[9],                     -- a cursor, while the rolling rankings are made anew from the parts
  is_upgrading = stored[10] or (tonumber(stored[2]) or rules.format) < rules.format,
}
if meta.jobs and not request.has_helped then return redis.error_reply('UNFINISHED jobs') end

-- Returns an error if the request's 'players', or the board's 'indexes', may still have an earlier format.
local function needs_upgrade(what)
  return meta.is_upgrading and not request.is_upgraded and redis.error_reply('UPGRADING ' .. what)
end

-- Two rolling rankings take turns. One is today's, and the other is made ready for tomorrow.
local TODAY, TOMORROW, FIRST_DAY = 'rolling', 'rolling2', meta.first or request.first_day
if stored[6] == TOMORROW then TODAY, TOMORROW = TOMORROW, TODAY end
local is_new_day = request.first_day and (meta.first or rules.rolling_days > 0)
  and (meta.days ~= rules.rolling_days or request.first_day > meta.first)
if is_new_day then
  if not request.starts_day then return redis.error_reply('NEWDAY has not been started') end
  if meta.days == rules.rolling_days and not meta.refill then TODAY, TOMORROW = TOMORROW, TODAY end
  FIRST_DAY = request.first_day
end

local LIMIT = 2 ^ 53 - 1
local SECOND_ZERO, SECOND_LIMIT = 2e15, 1e15 - 1 -- So that each second score has 16 digits.
local ties = request.of_teams and 'competition' or rules.ties
local SECOND_LENGTH = rules.has_second and not request.of_teams and 16 or 0
local STAMP_LENGTH = SECOND_LENGTH + (ties == 'first' and 12 or 0)
local stamped, dense = STAMP_LENGTH > 0, ties == 'dense'

local function player_of(member)
  return stamped and member:sub(STAMP_LENGTH + 1) or member
end

-- Of a stamp or a member.
local function second_of(stamp)
  return SECOND_LENGTH > 0 and stamp:sub(1, SECOND_LENGTH) - SECOND_ZERO or 0
end

local function stamp_of(second, number)
  if not stamped then return '' end
  return (SECOND_LENGTH > 0 and digits(second + SECOND_ZERO) or '')
    .. (ties == 'first' and string.format('%012x', number) or '')
end

-- In the order of `players`.
local function load_scores(period, players, scope)
  if #players == 0 then return {} end
  local members, stamps = players, {}
  if stamped then
    members, stamps = {}, hash_values(STAMPS .. period, players)
    for i, player in ipairs(players) do members[i] = stamps[i] and stamps[i] .. player or '' end
  end
  local scores = call('ZMSCORE', RANKING .. (scope or period), unpack(members))
  local details = meta.details and not request.of_teams and hash_values(DETAILS .. period, players) or {}
  for i = 1, #players do scores[i] = scores[i] and {tonumber(scores[i]), stamps[i] or '', details[i] or nil} end
  return scores
end

-- A player's scores by period. Today's rolling ranking is "rolling" here, and tomorrow's is left out.
local function scores_of(player)
  local packed = call('HGET', BANNED, player)
  if packed then return cmsgpack.unpack(packed), true end
  local scores = {}
  for _, period in ipairs(call('ZRANGE', PERIODS, 0, -1)) do
    if period ~= TOMORROW then scores[period == TODAY and 'rolling' or period] = load_scores(period, {player})[1] or nil end
  end
  return scores, false
end

-- The position of the first member with this value for which `is_reached` holds, or else the one after them.
local function bisect(key, value, is_reached)
  local first, last = call('ZCOUNT', key, '-inf', '(' .. value), call('ZCOUNT', key, '-inf', value)
  while first < last do
    local middle = math.floor((first + last) / 2)
    if is_reached(call('ZRANGE', key, middle, middle)[1]) then last = middle else first = middle + 1 end
  end
  return first
end

-- The position after a row, even if that row has moved since it was read.
local function position_after(key, member, value)
  if call('ZSCORE', key, member) == value then return call('ZRANK', key, member) + 1 end
  return bisect(key, value, function(other) return sorts_after(other, member) end)
end

local function count_ahead(scope, member, value)
  local key = RANKING .. scope
  if ties == 'first' then return call('ZRANK', key, member) end
  if SECOND_LENGTH == 0 then return call('ZCOUNT', key, '-inf', '(' .. digits(value)) end
  local second = second_of(member)
  return bisect(key, digits(value), function(other) return second_of(other) >= second end)
end

-- The rank among the values from `low` on, which `skipped` members come before.
local function rank_of(scope, member, value, low, skipped)
  if not dense then return count_ahead(scope, member, value) - skipped + 1 end
  local key = DISTINCT .. scope
  local before = low == '-inf' and 0 or call('ZCOUNT', key, '-inf', '(' .. low)
  return call('ZRANK', key, member:sub(1, SECOND_LENGTH) .. digits(value)) - before + 1
end

-- How the board spells an attribute: as it was first given, in whatever case it comes later.
local function spelling_of(attribute)
  if call('HEXISTS', KINDS, attribute) == 1 or rules.teams[attribute] then return attribute end
  local known, wanted = call('HKEYS', KINDS), lower_case(attribute)
  for name in pairs(rules.teams) do known[#known + 1] = name end
  for _, name in ipairs(known) do
    if lower_case(name) == wanted then return name end
  end
  return attribute
end
