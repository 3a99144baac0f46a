#!lua flags=no-writes
-- What an upgrade reads. See boards.py.
-- Needs: ../../store/lua/board.lua, ../../store/lua/jobs.lua, ../../store/lua/results.lua, timelines.lua
local actions = {}

function actions.is_upgrading()
  return meta.is_upgrading
end

-- The roster's next entries. A new name moves an entry, but the player's results are upgraded before that.
function actions.next_players()
  return call('EXISTS', SEQUENCE) == 1 and roster_after(call('HGET', META, 'upgraded players')) or {}
end

-- How many of the players it took, the periods, and what results.py needs of each that has a timeline.
function actions.players()
  local periods, found, count, cost = call('ZRANGE', PERIODS, 0, -1), {}, 0, 0
  while count < #request.players and cost < ITEMS_A_STEP do
    count = count + 1
    local player, items = request.players[count], {}
    for i, id in ipairs(call('ZRANGE', TOPIC .. player, 0, -1)) do
      items[i] = {id, call('HMGET', ITEM .. id, 'value', 'total', 'original', 'state')}
    end
    if #items > 0 then
      local refusal, records = busy_with({player}), load_results(player)
      if refusal then return refusal end
      found[#found + 1] = {player, items, records, (listed_scores(player)), stored_parts(player)}
      cost = cost + #items + #records + #periods / 2
    end
    cost = cost + 0.25
  end
  return {count, periods, found}
end

return actions[request.action]()
