#!lua flags=allow-oom
-- Gives a user who is in the ledger another state or, with none, takes them out. Returns whether they were in it.
-- It may run when Redis is full, so that the outcome of a mail that has left is not lost.
local received, unconfirmed, failed, times, reasons = unpack(KEYS)
local number, state, reason = unpack(ARGV)
if not redis.call('ZSCORE', times, number) then return 0 end

for name, key in pairs({received = received, unconfirmed = unconfirmed, failed = failed}) do
  local bit = name == state and 1 or 0
  if redis.call('GETBIT', key, number) ~= bit then redis.call('SETBIT', key, number, bit) end
end
if reason == '' then redis.call('HDEL', reasons, number) else redis.call('HSET', reasons, number, reason) end
if state == '' then redis.call('ZREM', times, number) end
return 1
