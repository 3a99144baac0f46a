#!lua
-- Applies one batch, once. payload.py builds ARGV[1]; each later argument is a day's journal entry.
local batch = cjson.decode(ARGV[1])
local keys, idle = batch.keys, batch.idle_milliseconds
local call, format = redis.call, string.format

-- Scripts do not roll back, so every check comes before the first write.
local stored = call('HMGET', keys.meta, 'format', 'zone')
if stored[1] and tonumber(stored[1]) > batch.format then return {'format', stored[1]} end
if stored[2] and stored[2] ~= batch.zone then return {'zone', stored[2]} end
if call('GETBIT', keys.applied, batch.number) == 1 then return {'repeat'} end
for _, ledger in ipairs(batch.ledgers) do
  if call('STRLEN', ledger.key) ~= ledger.length then return {'conflict'} end
end

call('SETBIT', keys.applied, batch.number, 1)
call('EXPIRE', keys.applied, batch.remember_seconds)
call('HSET', keys.meta, 'format', batch.format, 'zone', batch.zone, 'last_write', batch.now)
for _, ledger in ipairs(batch.ledgers) do
  call('APPEND', ledger.key, ledger.lines)
end
for _, command in ipairs(batch.commands) do
  call(unpack(command))
end

local numbers = {}
local function number_of(user)
  numbers[user] = numbers[user] or user_number(keys.user_numbers, keys.user_ids, keys.known_users, keys.meta, user)
  return numbers[user]
end

-- A visitor's key holds a record for each recent visit: the day's stamp, the visit's number, its first and last
-- millisecond, and 1 if it was seen in a browser. A day that is deleted and begun again has another stamp.
local VISIT, VISIT_BYTES = '<c8i4i4i4B', 21
local pack, unpack_visit, visit_seconds = struct.pack, struct.unpack, batch.visit_seconds

-- The visit that the run in hand belongs to. These are not tables, which would cost a fifth more time.
local stamp, absorbed, number, began, ended, in_browser

-- Joins those of the key's visits that lie near the run into that one. Returns the records of the others.
local function join_near(key, first, last)
  local records, others = call('GET', key) or '', ''
  for at = 1, #records, VISIT_BYTES do
    local its_stamp, its_number, its_first, its_last, its_browser = unpack_visit(VISIT, records, at)
    if its_stamp == stamp and (first - its_last >= idle or its_first - last >= idle) then
      others = others .. records:sub(at, at + VISIT_BYTES - 1)
    elseif its_stamp == stamp then
      if not number or its_first < began then
        number, its_number, began = its_number, number, its_first
      end
      if its_number then absorbed[#absorbed + 1] = {its_number, number} end
      if its_last > ended then ended = its_last end
      if its_browser == 1 then in_browser = 1 end
    end
  end
  return others
end

-- Gives each run of hits its visit. Hits may arrive in any order, so a run can also come before a visit's
-- start, and give it a new entry, or fill the gap between two visits, and make them one.
-- Returns the visit of each run, and the script's line of the journal entry.
local function assign_visits(day)
  local runs, visits, outcomes = day.runs, {}, {}
  local state = call('HMGET', day.key, 'numbered', 'stamp')
  local count = tonumber(state[1] or 0)
  stamp, absorbed = state[2] or redis.sha1hex(keys.applied .. batch.number):sub(1, 8), {}
  for run = 1, #runs / 4 do
    local visitor, browser, first, last = unpack(runs, 4 * run - 3, 4 * run)
    number, began, ended, in_browser = nil, math.huge, last, 0
    local key = day.visits_prefix .. visitor
    local others = join_near(key, first, last)

    if in_browser == 0 and browser ~= visitor and browser ~= '' then
      -- Just signed in: the visit that this browser began goes on as the user's.
      local anonymous_key, number_before, absorbed_before = day.visits_prefix .. browser, number, #absorbed
      local rest = join_near(anonymous_key, first, last)
      if number ~= number_before or #absorbed > absorbed_before then
        if rest == '' then call('DEL', anonymous_key) else call('SET', anonymous_key, rest, 'EX', visit_seconds) end
        call('ZREM', keys.online, browser)
      end
    end

    local enters = 0
    if not number then number, count = count, count + 1 end
    if first < began then began, enters = first, 1 end
    if browser ~= '' then in_browser = 1 end
    call('SET', key, others .. pack(VISIT, stamp, number, began, ended, in_browser), 'EX', visit_seconds)
    -- cjson is slow with numbers.
    visits[run], outcomes[run] = number, format('%d,%d,%d', number, enters, (ended - began) / 1000)
  end
  call('HSET', day.key, 'numbered', count, 'stamp', stamp)
  return visits, '[[' .. table.concat(outcomes, ',') .. '],' .. cjson.encode(absorbed) .. ']'
end

local function log_event(day, event, visit)
  local name, fields = event.name, event.fields
  if call('SADD', keys.event_names, name) == 1 and call('SCARD', keys.event_names) > batch.max_event_names then
    call('SREM', keys.event_names, name)
    call('HINCRBY', keys.meta, 'unlogged_events', 1)
    call('HSET', keys.meta, 'last_unlogged_event', name)
    return
  end
  local topics = {batch.event_topic .. name}
  if event.user ~= '' then
    topics[2] = batch.user_topic .. event.user
    call('SETBIT', day.event_users_prefix .. name, number_of(event.user), '1')
  end
  fields[#fields + 1] = 'visit'
  fields[#fields + 1] = format('"%s/%d"', day.date, visit)
  timeline_add(keys.event_log, event.milliseconds, topics, fields)
end

local reply = {'applied'}
for position, day in ipairs(batch.days) do
  local visits, journal_line = assign_visits(day)
  local has_month = call('EXISTS', day.month_users_key) == 1
  for _, user in ipairs(day.users) do
    if call('SETBIT', day.users_key, number_of(user), '1') == 0 and has_month then
      call('SETBIT', day.month_users_key, number_of(user), '1')
    end
  end
  for _, event in ipairs(day.events) do
    log_event(day, event, visits[event.run + 1])
  end
  call('RPUSH', day.journal_key, journal_line .. '\n' .. ARGV[position + 1])
  call('ZADD', keys.days, 0, day.date)
  call('SADD', keys.pending_days, day.date)
  call('HSETNX', day.key, 'version', keys.applied .. batch.number)
  local backlog = call('HINCRBY', day.key, 'backlog', day.size)
  if backlog >= batch.fold_at and call('SET', day.folding_key, 1, 'NX', 'EX', 30) then
    reply[#reply + 1] = day.date
  end
end
return reply
