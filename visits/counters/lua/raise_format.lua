#!lua flags=allow-oom
-- Says that a site may hold data in the format ARGV[1], so that workers of earlier releases leave it alone.
local stored = redis.call('HGET', KEYS[1], 'format')
if stored and tonumber(stored) < tonumber(ARGV[1]) then redis.call('HSET', KEYS[1], 'format', ARGV[1]) end
