#!lua
-- Applies one batch, once. payload.py builds ARGV[1]; each later argument is a day's journal entry.
local batch = cjson.decode(ARGV[1])
local keys, idle = batch.keys, batch.idle_milliseconds
local call, floor, remove = redis.call, math.floor, table.remove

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

-- A visitor's recent visits are a list of {number, first, last, seen in a browser}.
-- It bears its day's stamp. A day that is deleted and begun again has another, and its numbers start over.
local stamp
local pack_visits, unpack_visits, visit_seconds = cmsgpack.pack, cmsgpack.unpack, batch.visit_seconds

local function load(key)
  local packed = call('GET', key)
  if not packed then return {} end
  local stamped, visits = unpack_visits(packed)
  return stamped == stamp and visits or {}
end

local function save(key, visits)
  if #visits == 0 then return call('DEL', key) end
  call('SET', key, pack_visits(stamp, visits), 'EX', visit_seconds)
end

-- Moves the visits that activity from `first` to `last` belongs to out of `visits`, into `joined`.
local function take_near(visits, first, last, joined)
  for at = #visits, 1, -1 do
    if first - visits[at][3] < idle and visits[at][2] - last < idle then
      joined[#joined + 1] = remove(visits, at)
    end
  end
end

local function seen_in_browser(visits)
  for _, visit in ipairs(visits) do
    if visit[4] then return true end
  end
  return false
end

-- Gives each run of hits its visit. Hits may arrive in any order, so a run can also come before a visit's
-- start, and give it a new entry, or fill the gap between two visits, and make them one.
local function assign_visits(day)
  local runs, outcomes, absorbed = day.runs, {}, {}
  local state = call('HMGET', day.key, 'numbered', 'stamp')
  local count = tonumber(state[1] or 0)
  stamp = state[2] or redis.sha1hex(keys.applied .. batch.number):sub(1, 8)
  for at = 1, #runs, 4 do
    local visitor, browser, first, last = runs[at], runs[at + 1], runs[at + 2], runs[at + 3]
    local key = day.visits_prefix .. visitor
    local visits, joined = load(key), {}
    take_near(visits, first, last, joined)

    if browser ~= '' and browser ~= visitor and not seen_in_browser(joined) then
      -- Just signed in: the visit that this browser began goes on as the user's.
      local before, anonymous = #joined, load(day.visits_prefix .. browser)
      take_near(anonymous, first, last, joined)
      if #joined > before then
        save(day.visits_prefix .. browser, anonymous)
        call('ZREM', keys.online, browser)
      end
    end

    local visit, enters = joined[1], 0
    if not visit then
      visit, enters, count = {count, first, last, false}, 1, count + 1
    elseif #joined > 1 then
      table.sort(joined, function(a, b) return a[2] < b[2] end)
      visit = joined[1]
      for later = 2, #joined do
        absorbed[#absorbed + 1] = {joined[later][1], visit[1]}
        visit[3] = math.max(visit[3], joined[later][3])
      end
    end
    if first < visit[2] then visit[2], enters = first, 1 end
    if last > visit[3] then visit[3] = last end
    visit[4] = browser ~= '' or seen_in_browser(joined)
    visits[#visits + 1] = visit
    save(key, visits)

    local done = #outcomes
    outcomes[done + 1], outcomes[done + 2], outcomes[done + 3] = visit[1], enters, floor((visit[3] - visit[2]) / 1000)
  end
  call('HSET', day.key, 'numbered', count, 'stamp', stamp)
  return outcomes, absorbed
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
  fields[#fields + 1] = string.format('"%s/%d"', day.date, visit)
  timeline_add(keys.event_log, event.milliseconds, topics, fields)
end

local reply = {'applied'}
for position, day in ipairs(batch.days) do
  local outcomes, absorbed = assign_visits(day)
  local has_month = call('EXISTS', day.month_users_key) == 1
  for _, user in ipairs(day.users) do
    if call('SETBIT', day.users_key, number_of(user), '1') == 0 and has_month then
      call('SETBIT', day.month_users_key, number_of(user), '1')
    end
  end
  for _, event in ipairs(day.events) do
    log_event(day, event, outcomes[3 * event.run + 1])
  end
  call('RPUSH', day.journal_key, cjson.encode({outcomes, absorbed}) .. '\n' .. ARGV[position + 1])
  call('ZADD', keys.days, 0, day.date)
  call('SADD', keys.pending_days, day.date)
  call('HSETNX', day.key, 'version', keys.applied .. batch.number)
  local backlog = call('HINCRBY', day.key, 'backlog', day.size)
  if backlog >= batch.fold_at and call('SET', day.folding_key, 1, 'NX', 'EX', 30) then
    reply[#reply + 1] = day.date
  end
end
return reply
