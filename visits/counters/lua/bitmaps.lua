#!lua flags=allow-oom
-- The steps of a query on bitmaps. ARGV[1] names one. A scratch key gets its expiry in the step that writes it.
-- They may run when Redis is full, so that reports still open; the keys are soon deleted.
local call, steps = redis.call, {}

-- BITOP is fast only for up to 16 keys, and only as far as the shortest of them reaches.
-- Costs are in bytes read at that speed: of a slow byte, of one more BITOP for each byte of its result, and of a step.
local FAST_KEYS, SLOW_COST, BITOP_COST, COST_OF_A_STEP = 16, 20, 5, 80e6

local function of_each_key(command, ...)
  local replies = {}
  for at, key in ipairs(KEYS) do
    replies[at] = call(command, key, ...)
  end
  return replies
end

function steps.lengths()
  return of_each_key('STRLEN')
end

function steps.bits(number)
  return of_each_key('GETBIT', number)
end

function steps.store(bitmap, seconds)
  return call('SET', KEYS[1], bitmap, 'EX', seconds)
end

-- Combines the operands into KEYS[1], in their order, until the step has been long enough.
-- Returns the result's length, and how many operands it holds.
local function combine(operation, operands)
  local group, shortest, longest, cost = {}, math.huge, 0, 0
  for at, key in ipairs(operands) do
    local length = call('STRLEN', key)
    local slow_bytes = (math.max(longest, length) - math.min(shortest, length)) * (#group + 1)
    if #group == FAST_KEYS or (#group > 1 and slow_bytes * SLOW_COST > length * BITOP_COST) then
      call('BITOP', operation, KEYS[1], unpack(group))
      cost = cost + #group * (shortest + (longest - shortest) * SLOW_COST)
      if cost > COST_OF_A_STEP then return longest, at - 1 end
      group, shortest = {KEYS[1]}, longest
    end
    group[#group + 1], shortest, longest = key, math.min(shortest, length), math.max(longest, length)
  end
  return call('BITOP', operation, KEYS[1], unpack(group)), #operands
end

function steps.combine(operation, seconds)
  local length, used = combine(operation, {unpack(KEYS, 2)})
  call('EXPIRE', KEYS[1], seconds)
  return {length, used}
end

-- How many users are in any key after the first, which lives only within this step. Nothing if that takes longer.
function steps.count_union()
  local operands, lengths, bytes = {}, {}, 0
  for at = 2, #KEYS do
    local length = call('STRLEN', KEYS[at])
    if length > 0 then operands[#operands + 1], lengths[KEYS[at]], bytes = KEYS[at], length, bytes + length end
  end
  if #operands < 2 then return operands[1] and call('BITCOUNT', operands[1]) or 0 end
  if bytes > COST_OF_A_STEP then return false end
  table.sort(operands, function(one, other) return lengths[one] < lengths[other] end)
  local _, used = combine('OR', operands)
  local count = used == #operands and call('BITCOUNT', KEYS[1])
  call('DEL', KEYS[1])
  return count
end

-- How many users KEYS[2] shares with each later key. KEYS[1] lives only within this step.
function steps.overlaps()
  local counts, length = {}, call('STRLEN', KEYS[2])
  for at = 3, #KEYS do
    local shared = math.min(length, call('STRLEN', KEYS[at]))
    counts[at - 2] = 0
    if shared > 0 then
      call('BITOP', 'AND', KEYS[1], KEYS[2], KEYS[at])
      counts[at - 2] = call('BITCOUNT', KEYS[1], 0, shared - 1)
    end
  end
  call('DEL', KEYS[1])
  return counts
end

return steps[ARGV[1]](unpack(ARGV, 2))
