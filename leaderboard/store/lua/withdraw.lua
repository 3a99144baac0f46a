#!lua flags=allow-oom
-- Changes that take a player out of the rankings, and so must work when Redis is full.
-- Needs: board.lua, moves.lua, rolling.lua, jobs.lua, profiles.lua
local player = request.player
local actions = {}

function actions.ban()
  local scores, is_banned = scores_of(player)
  if is_banned then return 0 end
  set_profile(player, request.term, {})
  call('HSET', BANNED, player, cmsgpack.pack(scores))
  run_job(player, {steps = steps_for()})
  return 1
end

function actions.remove()
  local name = call('HGET', NAMES, player)
  local known = call('ZREM', ROSTER, roster_entry(player, request.term, name))
  index_words(player, name, false)
  for _, key in ipairs({NAMES, BANNED, PARTS, TIERS}) do call('HDEL', key, player) end
  for _, key in pairs(OLDEST) do call('ZREM', key, player) end
  call('UNLINK', RESULTS .. player)
  run_job(player, {steps = steps_for(), forget = true})
  return known
end

local refusal = needs_upgrade('players') or busy_with({player})
if refusal then return refusal end
local answer = actions[request.action]()
if answer == 1 then call('HINCRBY', META, 'edits', 1) end
return reply_with(answer)
