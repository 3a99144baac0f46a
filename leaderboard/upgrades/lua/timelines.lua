-- The keys of format 1's results, which were a timeline with a topic for each player.
-- Needs: ../../store/lua/keys.lua, ../../store/lua/text.lua, timeline.lua
local TOPIC = history .. 'topic:'       -- + player. Sorted set of the items' ids, which are MILLISECONDS-NUMBER
local ITEM = history .. 'item:'         -- + id. Hash: value and total, and after an amendment original and state
local SEQUENCE = history .. 'sequence'  -- present if the board may have any timeline

-- A step reads or deletes about this many items, and at least those of one player.
local ITEMS_A_STEP = 300

local function roster_after(entry)
  return call('ZRANGEBYLEX', ROSTER, '(' .. (entry or ''), '+', 'LIMIT', 0, 200)
end
