#!lua flags=allow-oom
-- Deletes the timelines of some players after a roster's entry. Returns the entry to go on from, if any.
-- Needs: timelines.lua
local entries, deleted = call('EXISTS', SEQUENCE) == 1 and roster_after(ARGV[1]) or {}, 0
for i, entry in ipairs(entries) do
  local player = entry:match('\n(.*)')
  deleted = deleted + call('ZCARD', TOPIC .. player)
  timeline_trim(history, player, 0)
  call('UNLINK', TOPIC .. player)
  if deleted >= ITEMS_A_STEP or i == #entries then return entry end
end
call('UNLINK', SEQUENCE)
return false
