#!lua
-- Changes to one player, other than a submit.
-- Needs: board.lua, moves.lua, rolling.lua, jobs.lua, profiles.lua, results.lua
local player = request.player
local actions = {}

function actions.profile()
  local before = {}
  set_profile(player, request.term, request.profile, before)
  -- Whoever has any score has an all-time one.
  if load_scores('all', {player})[1] then regroup(player, before) end
  return 1
end

function actions.unban()
  local scores, is_banned = scores_of(player)
  if not is_banned then return 0 end
  call('HDEL', BANNED, player)
  save_parts({player}, load_parts({player}))
  run_job(player, {steps = steps_for(scores)})
  return 1
end

-- Replaces the all-time score, and that of each period which shows the same one.
function actions.correct()
  local scores, is_banned = scores_of(player)
  if is_banned or not scores.all then return 0 end
  local old, new = scores.all[1], request.value
  if old == new then return 1 end
  local number, changes, steps = call('HINCRBY', META, 'stamp', 1), {}, {}
  local function corrected(name, score)
    local changed = {new + (score[1] - old), stamp_of(second_of(score[2]), number), score[3]}
    add_step(steps, name, score, changed)
    return changed
  end
  for period, score in pairs(scores) do
    if period ~= 'rolling' and score[1] == old then changes[period] = corrected(period, score) end
  end
  local parts = load_parts({player})[player]
  local total = combine_parts(parts, FIRST_DAY)
  for i, part in ipairs({unpack(parts)}) do
    if rules.operator ~= 'sum' and part[2] == old or rules.operator == 'sum' and total[1] == old and i == #parts then
      set_part(parts, part[1], corrected('part:' .. part[1], score_of_part(part)))
    end
  end
  save_parts({player}, {[player] = parts})
  if rules.history_length > 0 then
    add_result(player, {number, request.milliseconds, new, new, steps, false, false, old, 'correction'})
  end
  run_job(player, {steps = steps_for(changes)})
  return 1
end

-- Stores what replay.py worked out, unless something has changed since it read the player.
function actions.revise()
  if results_version(player) ~= request.version then return 0 end
  for _, change in ipairs(request.records) do call('LSET', RESULTS .. player, change[1], cmsgpack.pack(change[2])) end
  local parts = load_parts({player})[player]
  for day, score in pairs(request.parts) do
    if tonumber(day) >= FIRST_DAY then set_part(parts, tonumber(day), score) end
  end
  save_parts({player}, {[player] = parts})
  local packed = call('HGET', BANNED, player)
  if packed then
    local scores = cmsgpack.unpack(packed)
    for period, score in pairs(request.scores) do scores[period] = score or nil end
    scores.rolling = combine_parts(parts, FIRST_DAY) or nil
    call('HSET', BANNED, player, cmsgpack.pack(scores))
  else
    run_job(player, {steps = steps_for(request.scores)})
  end
  return 1
end

local refusal = needs_upgrade('players') or busy_with({player}) or check_kinds()
if refusal then return refusal end
local answer = actions[request.action]()
if answer == 1 and request.action ~= 'profile' then call('HINCRBY', META, 'edits', 1) end
return reply_with(answer)
