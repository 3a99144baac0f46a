#!lua
-- Enters a user as 'received' or 'unconfirmed', unless they are either already.
-- Returns whether this call did, and whether the campaign is new.
-- Needs: user_numbers.lua
local numbers, ids, known, meta, names, received, unconfirmed, failed, times, reasons = unpack(KEYS)
local name, id, state, now = unpack(ARGV)

local number = user_number(numbers, ids, known, meta, id)
if redis.call('GETBIT', received, number) == 1 or redis.call('GETBIT', unconfirmed, number) == 1 then
  return {0, 0}
end
if redis.call('GETBIT', failed, number) == 1 then
  redis.call('SETBIT', failed, number, '0')
  redis.call('HDEL', reasons, number)
end
redis.call('SETBIT', state == 'received' and received or unconfirmed, number, '1')
redis.call('ZADD', times, now, number)
return {1, redis.call('SADD', names, name)}
