-- Finds what would make apply_batch.lua fail between two writes: a key of another type, or a command that is denied.

-- Each command with as many arguments as it needs after its key.
local COMMANDS = {
  APPEND = 1, DEL = 0, EXISTS = 0, EXPIRE = 1, GET = 0, GETBIT = 1, GETRANGE = 2, HGET = 1, HINCRBY = 2, HMGET = 1,
  HSET = 2, INCRBY = 1, PFADD = 1, RPUSH = 1, SADD = 1, SCARD = 0, SET = 1, SETBIT = 2,
  SREM = 1, STRLEN = 0, TYPE = 0, ZADD = 2,
}

local function expected_types(batch)
  local keys = batch.keys
  local types = {
    [keys.days] = 'zset', [keys.unsettled_days] = 'hash', [keys.journal] = 'list', [keys.event_names] = 'set',
    [keys.user_numbers] = 'hash', [keys.user_ids] = 'hash', [keys.known_users] = 'string',
    [keys.event_sequence] = 'string',
  }
  for _, hour in ipairs(batch.visitors) do types[hour[1]] = 'string' end
  for _, day in ipairs(batch.days) do
    types[day.users_key], types[day.month_users_key] = 'string', 'string'
    for _, event in ipairs(day.events) do types[day.event_users_prefix .. event.name] = 'string' end
  end
  return types
end

local function find_denied_command(batch)
  for command, arguments in pairs(COMMANDS) do
    local is_known, is_allowed = pcall(redis.acl_check_cmd, command, batch.keys.meta, unpack({'0', '0'}, 1, arguments))
    if not (is_known and is_allowed) then
      return redis.error_reply("NOPERM Tallyboard may not run the '" .. command .. "' command")
    end
  end
end

local function find_wrong_type(batch)
  for key, wanted in pairs(expected_types(batch)) do
    local found = redis.call('TYPE', key).ok
    if found ~= wanted and found ~= 'none' then return {'wrong type', key} end
  end
  for _, hour in ipairs(batch.visitors) do
    -- Any string has the type of a HyperLogLog, but not its first bytes.
    local start = redis.call('GETRANGE', hour[1], 0, 3)
    if start ~= '' and start ~= 'HYLL' then return {'wrong type', hour[1]} end
  end
end
