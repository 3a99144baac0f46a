#!lua flags=allow-oom
-- Marks in a scratch bitmap which of the ledger's entries, between two ranks, are in the bitmap `later`.
local marked, times, later = unpack(KEYS)
for _, number in ipairs(redis.call('ZRANGE', times, ARGV[1], ARGV[2])) do
  if redis.call('GETBIT', later, number) == 1 then redis.call('SETBIT', marked, number, '1') end
end
redis.call('EXPIRE', marked, ARGV[3])
