#!lua flags=allow-oom
-- Long work, one step at a call. Each step leaves the board whole, so anyone may take the next.
-- Needs: board.lua, moves.lua, rolling.lua, jobs.lua, profiles.lua, periods.lua
local actions = {}

-- Returns whether jobs are left.
function actions.work()
  for _, player in ipairs(call('HRANDFIELD', JOBS, 20)) do
    if spent < BUDGET then run_job(player, cmsgpack.unpack(call('HGET', JOBS, player))) end
  end
  return meta.jobs and 1 or 0
end

-- Returns whether this call began the day, and tomorrow's ranking needs work.
function actions.start_day()
  if not is_new_day then return 0 end
  call('HSET', META, 'front', TODAY, 'first', FIRST_DAY, 'days', rules.rolling_days)
  if meta.days ~= rules.rolling_days and call('EXISTS', PARTS) == 1 then
    -- Tomorrow's ranking is made anew. A longer window may also take in parts that today's has let go.
    meta.refill = call('HSET', META, 'refill', 0)
    if meta.days and meta.days < rules.rolling_days then call('HSET', META, 'urgent', 1) end
  end
  return (meta.refill or #players_behind(TOMORROW, 1) > 0) and 1 or 0
end

-- Queues players from the parts, by marking them as behind.
local function refill(period)
  local cursor, found = unpack(call('HSCAN', PARTS, meta.refill, 'COUNT', 100))
  for i = 1, #found, 2 do call('ZADD', OLDEST[period], 0, found[i]) end
  if cursor == '0' then call('HDEL', META, 'refill', 'urgent') else call('HSET', META, 'refill', cursor) end
  return 1
end

-- Brings today's rolling ranking up to date, and with `ahead` tomorrow's. Returns whether there was work.
function actions.roll()
  if not FIRST_DAY then return 0 end
  local players, is_urgent = players_behind(TODAY, 200), call('HEXISTS', META, 'urgent') == 1
  if #players == 0 and request.ahead then players = players_behind(TOMORROW, 200) end
  if #players > 0 then return busy_with(players) or roll(players) end
  return meta.refill and (is_urgent or request.ahead) and refill(is_urgent and TODAY or TOMORROW) or 0
end

function actions.periods()
  return call('ZRANGE', PERIODS, 0, -1)
end

-- Builds a period's teams from the one named `start`. Returns the one to go on from, if any.
function actions.build_teams()
  local period, attribute, left = request.period, request.attribute, 3000
  local from, to = '[' .. attribute .. '=' .. request.start, '(' .. attribute .. '>'
  for i, group in ipairs(call('ZRANGEBYLEX', GROUPS .. period, from, to, 'LIMIT', 0, 201)) do
    local name = group:sub(#attribute + 2)
    if left <= 0 or i > 200 then return name end
    local count, is_done = build_team(period, rules.teams[attribute], name, RANKING .. period .. ':' .. group, left)
    if not is_done then return name end
    left = left - count
  end
  return false
end

function actions.mark_built()
  return call('HSET', TEAMS, rules.teams[request.attribute].id, 1)
end

-- From here on nothing changes the season, because it is no longer among the periods.
function actions.end_season()
  if call('SISMEMBER', ENDED, request.period) == 1 then return 0 end
  if meta.jobs then return redis.error_reply('BUSY with a player') end
  for attribute, team in pairs(rules.teams) do
    if call('HGET', TEAMS, team.id) ~= '1' then return redis.error_reply('UNBUILT ' .. attribute) end
  end
  call('ZREM', PERIODS, request.period)
  return call('SADD', ENDED, request.period)
end

-- Promotes and relegates some players of an ended season. For each it returns the league's outcome, and the
-- attributes that have changed since the end, as they were.
function actions.settle()
  local period, found = request.period, {}
  for i, player in ipairs(request.players) do
    local outcome, packed = {league_outcome(period, player)}, call('HGET', TIERS, player)
    if outcome[1] and packed and cmsgpack.unpack(packed)[2] == period then
      call('HSET', TIERS, player, cmsgpack.pack({outcome[4]}))
    end
    found[i] = outcome
  end
  local columns, is_changed = {}, call('EXISTS', AT_END .. period) == 1
  for attribute, kind in pairs(as_table(call('HGETALL', KINDS))) do
    local texts = hash_values(ATTRIBUTE .. attribute, request.players)
    for i, player in ipairs(is_changed and request.players or {}) do
      texts[i] = call('HGET', AT_END .. period, attribute .. '\n' .. player) or texts[i]
    end
    columns[#columns + 1] = {attribute, kind, texts}
  end
  return {found, {hash_values(NAMES, request.players), columns}}
end

return actions[request.action]()
