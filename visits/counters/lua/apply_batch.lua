#!lua
-- Applies one batch, once. payload.py builds ARGV[1]; each later argument is a day's hits, as JSON.
-- Scripts do not roll back, so it reads and checks all that it can before its first write.
-- Needs: user_numbers.lua, preflight.lua, open_visits.lua
local batch = cjson.decode(ARGV[1])
local keys = batch.keys
local call, format = redis.call, string.format

local denied = find_denied_command(batch)
if denied then return denied end

local stored = call('HMGET', keys.meta, 'format', 'zone', 'visitor_key')
if stored[1] and tonumber(stored[1]) > batch.format then return {'format', stored[1]} end
local zone = stored[2] or batch.zone_if_new
if zone ~= batch.zone then return {'zone', zone} end
if call('GETBIT', keys.applied, batch.number) == 1 then return {'repeat'} end
for _, hour in ipairs(batch.imported) do
  if call('STRLEN', hour.key) ~= hour.length then return {'conflict'} end
end

local wrong_type = find_wrong_type(batch)
if wrong_type then return wrong_type end

for _, day in ipairs(batch.days) do assign_visits(batch, day) end

local numbers = {}
local function number_of(user)
  numbers[user] = numbers[user] or user_number(keys.user_numbers, keys.user_ids, keys.known_users, keys.meta, user)
  return numbers[user]
end

-- Notes who did each event. Returns fields of the day's line: the events' numbers, and the names without room.
local function admit_events(day)
  local count, unlogged = 0, {}
  for _, event in ipairs(day.events) do
    local name = event.name
    count = count + event.count
    if call('SADD', keys.event_names, name) == 1 and call('SCARD', keys.event_names) > batch.max_event_names then
      call('SREM', keys.event_names, name)
      call('HINCRBY', keys.meta, 'unlogged_events', event.count)
      call('HSET', keys.meta, 'last_unlogged_event', name)
      unlogged[#unlogged + 1] = name
    else
      for _, user in ipairs(event.users) do call('SETBIT', day.event_users_prefix .. name, number_of(user), '1') end
    end
  end
  local last = count > 0 and call('INCRBY', keys.event_sequence, count) or 0
  return format('"sequence":%d,"unlogged":%s', last - count, #unlogged > 0 and cjson.encode(unlogged) or '[]')
end

local unwritten = batch.hits

-- Returns the day's line of the journal entry.
local function write_day(day, from_writer)
  local has_month = call('EXISTS', day.month_users_key) == 1
  for _, user in ipairs(day.users) do
    if call('SETBIT', day.users_key, number_of(user), '1') == 0 and has_month then
      call('SETBIT', day.month_users_key, number_of(user), '1')
    end
  end
  call('HSET', keys.unsettled_days, day.date, batch.header)
  return '{"day":"' .. day.date .. '",' .. day.visits .. ',' .. admit_events(day) .. ',' .. from_writer:sub(2)
end

local function write()
  call('HSET', keys.meta, 'format', batch.format, 'zone', batch.zone, 'last_write', batch.now)
  if stored[3] ~= batch.visitor_key then
    call('HSET', keys.meta, 'visitor_key', batch.visitor_key)
    if stored[3] then call('HSET', keys.meta, 'visitor_key_changed', batch.now) end
  end
  -- Before the journal, so that importing again never doubles what was written.
  for _, hour in ipairs(batch.imported) do call('APPEND', hour.key, hour.lines) end
  local lines = {batch.header}
  for position, day in ipairs(batch.days) do lines[position + 1] = write_day(day, ARGV[position + 1]) end
  if #lines > 1 then call('RPUSH', keys.journal, table.concat(lines, '\n')) end
  unwritten = 0
  for _, day in ipairs(batch.days) do call('ZADD', keys.days, 0, day.date) end
  write_open_visits(batch, number_of)
  for _, hour in ipairs(batch.visitors) do call('PFADD', unpack(hour)) end
end

call('SETBIT', keys.applied, batch.number, 1)
call('EXPIRE', keys.applied, batch.remember_seconds)
local is_whole, failure = pcall(write)
if is_whole then return {'applied'} end
return {'cut short', tostring(unwritten), type(failure) == 'table' and failure.err or failure}
