-- A player's latest results, in the order of their arrival. records.py describes them.
-- Each notes what it replaced in every period, so the periods can be worked out again from any of them on.
-- Needs: board.lua
local UNCHANGED, SAME_DETAILS = '', 0

-- `steps` is a flat list of periods and the scores that they had before.
local function add_step(steps, period, old, new)
  local before = old
  if old == new then
    before = UNCHANGED
  elseif old and old[3] then
    before, steps.details = {old[1], old[2], old[3] == steps.details and SAME_DETAILS or old[3]}, old[3]
  elseif old and not stamped then
    before = old[1]
  end
  steps[#steps + 1], steps[#steps + 2] = period, before
end

-- The short form of a record, if it has one. It takes a quarter less memory.
local function shortened(record)
  if #record > 5 then return end
  local steps, short = record[5], {record[1], math.floor(record[2] / 1000), record[2] % 1000, record[3], record[4], 0}
  for i = 1, #steps, 2 do
    local period, before = steps[i], steps[i + 1]
    if type(period) ~= 'number' or type(before) == 'table' then return end
    local digit = not before and 1 or before == UNCHANGED and 2 or 3
    short[6] = short[6] + digit * 4 ^ (period - 1)
    if digit == 3 then short[#short + 1] = before end
  end
  return short
end

local function add_result(player, record)
  record[5].details = nil
  local count = call('RPUSH', RESULTS .. player, cmsgpack.pack(shortened(record) or record))
  if count > rules.history_length then call('LTRIM', RESULTS .. player, -rules.history_length, -1) end
end

local function load_results(player)
  local records = {}
  for i, packed in ipairs(call('LRANGE', RESULTS .. player, 0, -1)) do records[i] = cmsgpack.unpack(packed) end
  return records
end

-- The scores that a player's results have led to, and whether the player is banned.
local function listed_scores(player)
  local scores, is_banned = scores_of(player)
  local listed = {}
  for period, score in pairs(scores) do listed[#listed + 1] = {period, score} end
  return listed, is_banned and 1 or 0
end

local function stored_parts(player)
  local packed = call('HGET', PARTS, player)
  return packed and cmsgpack.unpack(packed) or {}
end

-- Changes whenever the player's results or scores may have.
local function results_version(player)
  local last = call('LRANGE', RESULTS .. player, -1, -1)[1]
  return (call('HGET', META, 'edits') or '0') .. ' ' .. (last and digits(cmsgpack.unpack(last)[1]) or '')
end
