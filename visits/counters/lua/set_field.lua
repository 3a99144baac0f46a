#!lua flags=allow-oom
-- Sets the field ARGV[1] of a hash, unless the hash has been deleted. It works in a full Redis, which saving relieves.
if redis.call('EXISTS', KEYS[1]) == 1 then redis.call('HSET', KEYS[1], ARGV[1], ARGV[2]) end
