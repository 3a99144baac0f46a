#!lua
-- Submits a list of scores. Scripts do not roll back, so it plans every change before it makes any.
-- Returns a letter for each score (Changed, Unchanged, Banned, Duplicate), and the old and new value and rank
-- if they were asked for. A trial only checks, and its values are running totals.
local players, values = request.players, request.values
local digests, profiles = request.digests or {}, request.profiles or {}

local refusal = check_kinds()
if refusal then return refusal end

-- Which scores count.
local outcomes, accepted, receipts, answer = {}, {}, {}, {}
local banned = call('EXISTS', BANNED) == 1 and hash_values(BANNED, players) or {}
for i = 1, #players do
  local digest = digests[i] ~= cjson.null and digests[i]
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
    if digest then receipts[digest] = request.submitted[i] end
  end
end

local last_stamp = stamped and tonumber(call('HGET', META, 'stamp')) or 0
local function too_large(i)
  return redis.error_reply("REFUSED The total of '" .. players[i] .. "' would be too large to keep exactly.")
end

-- What they change.
local plans, totals = {}, {}
for p, period in ipairs(request.periods) do
  local olds, stamps = load_scores(period[1], players)
  local moves, move_of = {}, {}
  for _, i in ipairs(accepted) do
    local player = players[i]
    local move = move_of[player]
    local old = move and move.new or olds[i]
    local new = combine(old, values[i])
    if new > LIMIT or new < -LIMIT then return too_large(i) end
    if p == 1 then totals[i] = new end
    if new ~= old and not request.trial then
      if not move then
        move = {player = player, old = old, new = new, index = i}
        move_of[player], moves[#moves + 1] = move, move
      end
      move.new, outcomes[i] = new, 'C'
      if stamped then move.old_stamp, move.stamp = stamps[i], stamp_text(last_stamp + i) end
    end
  end
  plans[p] = moves
end

local rolling_players, parts_by_player = {}, {}
if request.day then
  local packed = hash_values(PARTS, players)
  for _, i in ipairs(accepted) do
    local player = players[i]
    if not parts_by_player[player] then rolling_players[#rolling_players + 1] = player end
    local parts = not request.trial and parts_by_player[player] or parts_within_window(packed[i])
    local before = combine_parts(parts)
    add_to_parts(parts, request.day, values[i], stamp_text(last_stamp + i))
    local after = combine_parts(parts)
    if math.abs(after) > LIMIT then return too_large(i) end
    if after ~= before then outcomes[i] = 'C' end
    parts_by_player[player] = parts
  end
end
if request.trial then return {'', {}} end

local function standing()
  local found, stamps = load_scores('all', players)
  if not found[1] then return false, false end
  return found[1], rank_of('all', (stamps[1] or '') .. players[1], found[1], '-inf', 0)
end
local wants_ranks = request.ranks and #accepted == 1
if wants_ranks then answer = {standing()} end

-- The writes.
local newcomers, entries = {}, {}
for _, move in ipairs(plans[1]) do
  if not move.old then newcomers[#newcomers + 1] = move.index end
end
if #newcomers > 0 then
  local names = call('EXISTS', NAMES) == 1 and hash_values(NAMES, players) or {}
  for n, i in ipairs(newcomers) do
    entries[2 * n - 1], entries[2 * n] = '0', roster_entry(players[i], request.terms[i], names[i])
  end
  call('ZADD', ROSTER, unpack(entries))
end
for _, i in ipairs(request.profiles and accepted or {}) do
  if profiles[i] ~= cjson.null then set_profile(players[i], request.terms[i], profiles[i]) end
end
for p, period in ipairs(request.periods) do
  if #plans[p] > 0 then call('ZADD', PERIODS, period[2], period[1]) end
  apply(period[1], plans[p])
end
if #rolling_players > 0 then
  call('ZADD', PERIODS, 'inf', 'rolling')
  save_parts(rolling_players, parts_by_player)
end
if stamped then call('HINCRBY', META, 'stamp', #players) end
for _, i in ipairs(rules.history_length > 0 and accepted or {}) do
  timeline_add(history, request.milliseconds, {players[i]}, {'value', digits(values[i]), 'total', digits(totals[i])})
  timeline_trim(history, players[i], rules.history_length)
end

if wants_ranks then
  if #plans[1] > 0 then answer[3], answer[4] = standing() else answer[3], answer[4] = answer[1], answer[2] end
  answer[5] = outcomes[1]
end
for digest, value in pairs(receipts) do
  call('HSET', RECEIPTS, digest, cmsgpack.pack({value, wants_ranks and answer or {}}))
  call('ZADD', RECEIPT_TIMES, request.now, digest)
end

-- Each submit clears up a little more than it adds, so no scheduled job is needed.
local share = math.min(2 * #players + 8, 1000)
local old_receipts = call('ZRANGEBYSCORE', RECEIPT_TIMES, '-inf', request.receipts_from, 'LIMIT', 0, share)
if #old_receipts > 0 then
  call('HDEL', RECEIPTS, unpack(old_receipts))
  call('ZREM', RECEIPT_TIMES, unpack(old_receipts))
end
local expired = call('ZRANGEBYSCORE', PERIODS, '-inf', request.kept_from, 'LIMIT', 0, 1)[1]
if expired then drop_period_step(expired) end
roll(math.min(share, 20))

return {table.concat(outcomes), answer}
