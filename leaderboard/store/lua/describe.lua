#!lua flags=no-writes
-- Reads about a board and its players that need no rank.
-- Needs: board.lua, leagues.lua, profiles.lua, results.lua
local actions = {}

-- Names, then for each attribute its name, kind and texts. Each list is in the order of the players.
function actions.profiles()
  local attributes = {}
  for attribute, kind in pairs(request.attributes and as_table(call('HGETALL', KINDS)) or {}) do
    attributes[#attributes + 1] = {attribute, kind, hash_values(ATTRIBUTE .. attribute, request.players)}
  end
  return {hash_values(NAMES, request.players), attributes}
end

local function is_known(player)
  return call('ZSCORE', ROSTER, roster_entry(player, request.term, call('HGET', NAMES, player)))
end

-- Nothing for an unknown player. Else the same as `profiles`, their scores, and whether they are banned.
function actions.player()
  return is_known(request.players[1]) and {actions.profiles(), listed_scores(request.players[1])}
end

-- All that records.py needs of a player.
function actions.results()
  local player, refusal = request.player, needs_upgrade('players')
  if refusal or not is_known(player) then return refusal end
  local records = request.unsaved_results and request.unsaved_results[player] or load_results(player)
  if not request.with_scores then return records end
  return busy_with({player}) or {
    records, results_version(player), (listed_scores(player)), stored_parts(player),
    call('ZRANGE', PERIODS, 0, -1), FIRST_DAY, call('HGET', META, 'gap')}
end

-- Entries that start with the term, from after an earlier one.
function actions.find()
  local refusal = request.words and needs_upgrade('indexes')
  if refusal then return refusal end
  local from, to = request.after ~= '' and '(' .. request.after or '[' .. request.term, '(' .. request.term .. '\255'
  return call('ZRANGEBYLEX', request.words and WORDS or ROSTER, from, to, 'LIMIT', 0, request.limit)
end

function actions.banned()
  local found = call('HSCAN', BANNED, request.cursor, 'COUNT', 100)
  local players = {}
  for i = 1, #found[2], 2 do players[#players + 1] = found[2][i] end
  return {found[1], players}
end

function actions.periods()
  return call('ZREVRANGEBYSCORE', PERIODS, '(inf', '(' .. request.kept_from)
end

function actions.has_details()
  return meta.details
end

function actions.kinds()
  return call('HGETALL', KINDS)
end

function actions.spelling()
  local attribute = spelling_of(request.attribute)
  return {attribute, call('HGET', KINDS, attribute)}
end

-- An attribute's first groups in a period.
function actions.groups()
  local attribute, period = request.attribute, request.period == 'rolling' and TODAY or request.period
  return call('ZRANGEBYLEX', GROUPS .. period, '[' .. attribute .. '=', '(' .. attribute .. '>', 'LIMIT', 0, request.limit)
end

-- An attribute's largest tags, and for each of the typed ones those that differ from it at most in case.
function actions.tags()
  local refusal = needs_upgrade('indexes')
  if refusal then return refusal end
  local matches = {}
  for i, typed in ipairs(request.typed) do
    local term = request.attribute .. '=' .. lower_case(typed) .. '\n'
    matches[i] = call('ZRANGEBYLEX', TAG_TERMS, '[' .. term, '(' .. term .. '\255', 'LIMIT', 0, 10)
  end
  return {call('ZRANGE', TAG_SIZES .. request.attribute, 0, request.limit - 1), matches}
end

-- The player's tier, and their league's outcome if the season ended now.
function actions.league()
  return {tier_of(request.player), {league_outcome(request.period, request.player)}}
end

return actions[request.action]()
