#!lua flags=allow-oom
-- Removes the user numbers in ARGV[3] onward or, given none, up to ARGV[2] members who expired by ARGV[1].
local members, expiries = unpack(KEYS)
local numbers = {unpack(ARGV, 3)}
if #numbers == 0 then
  numbers = redis.call('ZRANGEBYSCORE', expiries, '-inf', ARGV[1], 'LIMIT', 0, ARGV[2])
end

local removed = 0
for _, number in ipairs(numbers) do
  redis.call('ZREM', expiries, number)
  -- Clearing a bit past the end would lengthen the bitmap.
  if redis.call('GETBIT', members, number) == 1 then
    removed = removed + redis.call('SETBIT', members, number, '0')
  end
end
return removed
