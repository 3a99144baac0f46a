#!lua flags=allow-oom
-- What must work whatever rules the stored scores follow. Returns the stored format and the action's reply.
-- Needs: keys.lua, text.lua, periods.lua
local request = cjson.decode(ARGV[1])
local actions = {}

local format = tonumber(call('HGET', META, 'format')) or request.format
if format > request.format then return {format, false} end

-- The rules that stored scores depend on, if there are any scores.
function actions.layout()
  return call('EXISTS', RANKING .. 'all', BANNED) > 0 and call('HGET', META, 'layout')
end

-- What keeps the stored scores from being used under this layout.
function actions.obstacle()
  if call('HEXISTS', META, 'clearing') == 1 then return 'clearing' end
  local layout = actions.layout()
  return layout and layout ~= request.layout and layout
end

local function every_period()
  local periods = call('ZRANGE', PERIODS, 0, -1)
  for _, period in ipairs(call('SMEMBERS', ENDED)) do periods[#periods + 1] = period end
  return periods
end

-- A ranking of teams that the rules lack is no longer kept up, so it goes at once. A new one must be built.
local function publish_teams(teams)
  local is_wanted = {}
  for _, team in pairs(teams) do
    is_wanted[team.id] = true
    call('HSETNX', TEAMS, team.id, 1 - call('EXISTS', RANKING .. 'all'))
  end
  for _, id in ipairs(call('HKEYS', TEAMS)) do
    if not is_wanted[id] then
      for _, period in ipairs(every_period()) do drop_teams(period, id) end
      call('HDEL', TEAMS, id)
    end
  end
end

-- Results up to the number in `gap` may have been followed by some that were not kept.
local function publish_history(length)
  if length == 0 then
    call('HSET', META, 'gap', 'open')
  elseif call('HGET', META, 'gap') == 'open' then
    call('HSET', META, 'gap', call('HGET', META, 'stamp') or 0)
  end
end

-- Makes these the rules that scripts accept. Otherwise returns what stands in the way.
function actions.publish()
  local obstacle = actions.obstacle()
  if obstacle then return obstacle end
  local rules = cjson.decode(request.rules)
  if format < request.format then call('HSETNX', META, 'upgrading', format) end -- See leaderboard/upgrades.
  call('HSET', META, 'format', request.format, 'rules', request.rules, 'layout', request.layout)
  -- submit_plain.lua clears nothing up, so it must wait until the periods of earlier rules are gone.
  local is_plain = call('ZCARD', PERIODS) == call('ZCOUNT', PERIODS, 'inf', 'inf') and call('EXISTS', PARTS) == 0
  call('HSET', META, 'plain', is_plain and request.rules or '')
  publish_teams(rules.teams)
  publish_history(rules.history_length)
  return false
end

-- Makes every process read the board's row again.
function actions.retract()
  return call('HDEL', META, 'rules', 'plain')
end

function actions.mark_deleted()
  actions.retract()
  return call('HSET', META, 'deleted', request.now)
end

function actions.deleted_at()
  return call('HGET', META, 'deleted')
end

-- The board takes no requests from here on, until a step of `clear` returns 1.
function actions.start_clearing()
  call('HSET', META, 'clearing', 1)
  return actions.retract()
end

-- One step of deleting everything.
function actions.clear()
  actions.start_clearing()
  local keys = {}
  for i, entry in ipairs(call('ZPOPMIN', ROSTER, 1000)) do
    if i % 2 == 1 then keys[#keys + 1] = RESULTS .. entry:match('\n(.*)') end
  end
  if #keys > 0 then call('UNLINK', unpack(keys)) end
  if #keys == 1000 then return 0 end
  local period = every_period()[1]
  if period then
    drop_period_step(period)
    return 0
  end
  for _, attribute in ipairs(call('HKEYS', KINDS)) do call('UNLINK', ATTRIBUTE .. attribute, TAG_SIZES .. attribute) end
  call('UNLINK', WORDS, NAMES, KINDS, TAG_TERMS, BANNED, JOBS, PARTS, OLDEST.rolling, OLDEST.rolling2, TEAMS, TIERS)
  call('UNLINK', RECEIPTS, RECEIPT_TIMES, META)
  return 1
end

-- One step. Returns 1 when the period is gone.
function actions.drop_period()
  return drop_period_step(request.period) and 1 or 0
end

function actions.periods()
  return every_period()
end

local function bytes(...)
  local sum = 0
  for _, key in ipairs({...}) do sum = sum + (call('MEMORY', 'USAGE', key, 'SAMPLES', 20) or 0) end
  return sum
end

-- The bytes of all that a sorted set lists, from a sample of its members.
local function estimate(index, measure)
  local sample, sum = call('ZRANDMEMBER', index, 50), 0
  for _, member in ipairs(sample) do sum = sum + measure(member) end
  return #sample > 0 and sum * call('ZCARD', index) / #sample or 0
end

-- Bytes of a period's ranking and of its groups.
function actions.measure_period()
  local period = request.period
  local groups = estimate(GROUPS .. period, function(group)
    return bytes(RANKING .. period .. ':' .. group, DISTINCT .. period .. ':' .. group)
  end)
  for _, id in ipairs(call('HKEYS', TEAMS)) do
    groups = groups + bytes(RANKING .. period .. ':@' .. id, TEAM_SUMS .. period .. ':@' .. id)
  end
  local own = bytes(RANKING .. period, DISTINCT .. period, STAMPS .. period, DETAILS .. period)
  return {own, groups + bytes(GROUPS .. period, SEATS .. period)}
end

-- The periods, then bytes of players, history, rolling parts and idempotency keys.
function actions.measure()
  local players = bytes(ROSTER, WORDS, NAMES, KINDS, TAG_TERMS, BANNED, TIERS)
  for _, attribute in ipairs(call('HKEYS', KINDS)) do players = players + bytes(ATTRIBUTE .. attribute, TAG_SIZES .. attribute) end
  local past = estimate(ROSTER, function(entry) return bytes(RESULTS .. entry:match('\n(.*)')) end)
  return {every_period(), players, past, bytes(PARTS, OLDEST.rolling, OLDEST.rolling2), bytes(RECEIPTS, RECEIPT_TIMES)}
end

return {format, actions[request.action]()}
