#!lua
-- Adds members, or replaces their expiry. ARGV[3] is JSON: ids and expiries in turn, '' for never.
-- Returns how many were not members before, and whether the segment is new.
-- Needs: user_numbers.lua
local numbers, ids, known, meta, names, members, expiries = unpack(KEYS)
local name, now, entries = ARGV[1], tonumber(ARGV[2]), cjson.decode(ARGV[3])

local added = 0
for at = 1, #entries, 2 do
  local number, expires = user_number(numbers, ids, known, meta, entries[at]), entries[at + 1]
  local previous = redis.call('ZSCORE', expiries, number)
  local was_member = redis.call('SETBIT', members, number, '1') == 1 and (not previous or tonumber(previous) > now)
  if not was_member and (expires == '' or tonumber(expires) > now) then added = added + 1 end
  if expires ~= '' then
    redis.call('ZADD', expiries, expires, number)
  elseif previous then
    redis.call('ZREM', expiries, number)
  end
end
return {added, redis.call('SADD', names, name)}
