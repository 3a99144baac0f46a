#!lua flags=allow-oom
-- One BITOP into a scratch key, KEYS[1], which gets its expiry in the same step. Returns its length.
-- It may run when Redis is full, so that reports still open; the key is soon deleted.
local length = redis.call('BITOP', ARGV[1], unpack(KEYS))
redis.call('EXPIRE', KEYS[1], ARGV[2])
return length
