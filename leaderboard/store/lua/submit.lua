#!lua
-- Submits a list of scores, or as many of them as the budget allows. Scripts do not roll back, so it plans
-- every change before it makes any. Returns a letter for each score that it took (Changed, Unchanged, Banned,
-- Duplicate), and the old and new value and rank if they were asked for.
-- A trial only checks, and its values are running totals.
-- Needs: board.lua, moves.lua, rolling.lua, jobs.lua, profiles.lua, results.lua, periods.lua
local players, values = request.players, request.values
local function given(list, i) return list and list[i] ~= cjson.null and list[i] end
local PART = 5 -- In a result's steps, after the numbers of all time, month, week and day.

local refusal = not request.trial and needs_upgrade('players') or check_kinds() or busy_with(players)
if refusal then return refusal end

local periods = {}
for _, period in ipairs(request.periods) do
  if period[3] or call('SISMEMBER', ENDED, period[1]) == 0 then periods[#periods + 1] = period end
end

if #players > 1 and not request.trial then
  load_groups(players)
  local rankings, cost = #periods + (request.day and 2 or 0), 0
  local each = (request.day and ROLLING_COST or 0) + (rules.history_length > 0 and 2 or 0)
    + (next(rules.leagues.seasons) and 10 or 0) + (request.kinds and call('ZCARD', PERIODS) / 10 or 0)
  for i = 1, #players do
    local profile = given(request.profiles, i)
    cost = cost + each + rankings * (cost_of(players[i]) + (profile and profile.size * (MOVE_COST + team_cost(next(rules.teams))) or 0))
    if cost > BUDGET and i > 1 then
      players = {unpack(players, 1, i - 1)}
      break
    end
  end
end

-- Which scores count.
local outcomes, accepted, receipts, answer, scores, steps = {}, {}, {}, {}, {}, {}
local banned = call('EXISTS', BANNED) == 1 and hash_values(BANNED, players) or {}
for i = 1, #players do
  local digest = given(request.digests, i)
  local used = digest and call('ZSCORE', RECEIPT_TIMES, digest)
  if banned[i] then
    outcomes[i] = 'B'
  elseif digest and receipts[digest] then
    outcomes[i] = 'D'
  elseif used and tonumber(used) > request.receipts_from then
    local receipt = cmsgpack.unpack(call('HGET', RECEIPTS, digest))
    if receipt[1] ~= request.submitted[i] then
      return redis.error_reply("REFUSED That idempotency key came with another score for '" .. players[i] .. "'.")
    end
    outcomes[i], answer = 'D', receipt[2]
  else
    outcomes[i], accepted[#accepted + 1] = 'U', i
    -- No single result earns a sum.
    local details = rules.operator ~= 'sum' and given(request.details, i) or nil
    scores[i] = {values[i], stamp_of(given(request.seconds, i), meta.last_result + i), details}
    steps[i] = rules.history_length > 0 and {}
    if digest then receipts[digest] = request.submitted[i] end
  end
end

local function too_large(i)
  return redis.error_reply("REFUSED The total of '" .. players[i] .. "' would be too large to keep exactly.")
end

-- What they change.
local plans, totals, all_time = {}, {}, nil
for p, period in ipairs(periods) do
  local olds, moves, move_of = load_scores(period[1], players), {}, {}
  all_time = all_time or olds
  for _, i in ipairs(accepted) do
    local player = players[i]
    local move = move_of[player]
    local old = move and move.new or olds[i]
    local new = combine(old, scores[i])
    if new[1] > LIMIT or new[1] < -LIMIT then return too_large(i) end
    if p == 1 then totals[i] = new[1] end
    if steps[i] then add_step(steps[i], period[3] or period[1], old, new) end
    if new ~= old and not request.trial then
      if not move then
        move = {player = player, old = old, index = i}
        move_of[player], moves[#moves + 1], moves.has_newcomer = move, move, moves.has_newcomer or not old
      end
      move.new = new
      if not is_level(old, new) then outcomes[i] = 'C' end
    end
  end
  plans[p] = moves
end

local rolling_players, parts_by_player = {}, nil
if request.day and request.day >= FIRST_DAY then
  local is_listed = {}
  parts_by_player = load_parts(players)
  for _, i in ipairs(accepted) do
    local player = players[i]
    if not is_listed[player] then rolling_players[#rolling_players + 1], is_listed[player] = player, true end
    local parts = request.trial and {unpack(parts_by_player[player])} or parts_by_player[player]
    local before = combine_parts(parts, FIRST_DAY)
    local old, new = add_to_parts(parts, request.day, scores[i])
    local after = combine_parts(parts, FIRST_DAY)
    if math.abs(after[1]) > LIMIT then return too_large(i) end
    if not is_level(before, after) then outcomes[i] = 'C' end
    if steps[i] then add_step(steps[i], PART, old, new) end
  end
end
if request.trial then return {{'', {}}, 0} end

local function all_time_rank(score) return score and rank_of('all', score[2] .. players[1], score[1], '-inf', 0) end
local wants_ranks = request.ranks and outcomes[1] ~= 'B' and #answer == 0
if wants_ranks then answer = {all_time[1] and all_time[1][1], all_time_rank(all_time[1])} end

-- The writes. A newcomer gets their tags first. Anyone else scores under the old ones, and is then moved.
local function term_of(player) return request.terms and request.terms[player] or player:lower() end
local function set_profiles(for_newcomers)
  local tags_before = {}
  for _, i in ipairs(request.profiles and accepted or {}) do
    local player, profile = players[i], given(request.profiles, i)
    if profile and for_newcomers == not all_time[i] then
      tags_before[player] = tags_before[player] or {}
      set_profile(player, term_of(player), profile, tags_before[player])
    end
  end
  return tags_before
end

if plans[1].has_newcomer then
  local names, entries = call('EXISTS', NAMES) == 1 and hash_values(NAMES, players) or {}, {}
  for _, move in ipairs(plans[1]) do
    if not move.old then
      entries[#entries + 1], entries[#entries + 2] = '0', roster_entry(move.player, term_of(move.player), names[move.index])
    end
  end
  call('ZADD', ROSTER, unpack(entries))
  set_profiles(true)
end
local put_off = {} -- One player can be in so many groups that a script has no time for every period.
for p, period in ipairs(periods) do
  if plans[p].has_newcomer then call('ZADD', PERIODS, period[2], period[1]) end
  if p > 1 and #players == 1 and spent > BUDGET and plans[p][1] then
    put_off[#put_off + 1] = {period[1], plans[p][1].new}
  else
    apply(period[1], plans[p])
  end
end
if #rolling_players > 0 then save_parts(rolling_players, parts_by_player) end
if stamped or rules.history_length > 0 then call('HINCRBY', META, 'stamp', #players) end
for _, i in ipairs(rules.history_length > 0 and accepted or {}) do
  local record = {meta.last_result + i, request.milliseconds, values[i], totals[i], steps[i]}
  local second, details = given(request.seconds, i), given(request.details, i)
  if second or details then record[6], record[7] = second or false, details or false end
  add_result(players[i], record)
end
for player, before in pairs(set_profiles(false)) do regroup(player, before) end
if #put_off > 0 then add_steps(players[1], put_off) end

if wants_ranks then
  local move = plans[1][1]
  answer[3], answer[4], answer[5] = totals[1] or answer[1], move and all_time_rank(move.new) or answer[2], outcomes[1]
end
for digest, value in pairs(receipts) do
  call('HSET', RECEIPTS, digest, cmsgpack.pack({value, wants_ranks and answer or {}}))
  call('ZADD', RECEIPT_TIMES, request.now, digest)
end

-- Each submit clears up more than it adds, so no scheduled job is needed. Once tidy, it waits a second.
if tonumber(call('HGET', META, 'tidied')) ~= request.now then
  local share = math.min(2 * #players + 8, 1000)
  local used = call('ZRANGEBYSCORE', RECEIPT_TIMES, '-inf', request.receipts_from, 'LIMIT', 0, share)
  if #used > 0 then
    call('HDEL', RECEIPTS, unpack(used))
    call('ZREM', RECEIPT_TIMES, unpack(used))
  end
  local expired = call('ZRANGEBYSCORE', PERIODS, '-inf', request.kept_from, 'LIMIT', 0, 1)[1]
  if expired then drop_period_step(expired) end
  local behind = players_behind(TODAY, 20)
  if #behind == 0 then behind = players_behind(TOMORROW, math.min(share, 20)) end
  if not meta.jobs then roll(behind) end
  if #behind + #used == 0 and not expired then call('HSET', META, 'tidied', request.now) end
end

return reply_with({table.concat(outcomes), answer})
