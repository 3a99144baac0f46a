#!lua flags=allow-oom
-- The steps of an upgrade. Any of them may be raced or repeated. It frees memory, so it works when Redis is full.
-- The board's hash `meta` holds the format that it came from, and the place that each kind of step has reached.
-- Needs: ../../store/lua/board.lua, ../../store/lua/profiles.lua, timelines.lua
local actions = {}

-- Indexes some tags, or else the later words of some names. Returns whether there was work.
function actions.index()
  if call('HGET', META, 'upgrading') == '1' then
    call('HSET', META, 'upgrading', 2, 'unindexed tags', '', 'unindexed words', '')
  end
  local tags, words = unpack(call('HMGET', META, 'unindexed tags', 'unindexed words'))
  if tags then
    local groups = call('ZRANGEBYLEX', GROUPS .. 'all', '(' .. tags, '+', 'LIMIT', 0, 300)
    for _, group in ipairs(groups) do note_tag(group, call('ZCARD', RANKING .. 'all:' .. group)) end
    set_or_delete(META, 'unindexed tags', groups[#groups])
  elseif words then
    local entries = roster_after(words:find('\n') and words) -- Format 2 kept a scan's cursor here.
    for _, entry in ipairs(entries) do
      local player = entry:match('\n(.*)')
      index_words(player, call('HGET', NAMES, player), true)
    end
    set_or_delete(META, 'unindexed words', entries[#entries])
  else
    return 0
  end
  return 1
end

-- Replaces each player's timeline and list. While the timeline is there, no other script changes either.
function actions.save()
  for player, records in pairs(request.results) do
    if call('EXISTS', TOPIC .. player) == 1 then
      local packed = {}
      for i, record in ipairs(records) do packed[i] = cmsgpack.pack(record) end
      call('UNLINK', RESULTS .. player)
      if #packed > 0 then call('RPUSH', RESULTS .. player, unpack(packed)) end
      timeline_trim(history, player, 0)
      call('UNLINK', TOPIC .. player)
    end
  end
  if request.last_entry and sorts_after(request.last_entry, call('HGET', META, 'upgraded players') or '') then
    call('HSET', META, 'upgraded players', request.last_entry)
  end
  return 1
end

function actions.finish()
  call('UNLINK', SEQUENCE)
  return call('HDEL', META, 'upgrading', 'upgraded players')
end

return meta.is_upgrading and actions[request.action]()
