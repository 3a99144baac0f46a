#!lua flags=allow-oom
-- Stores one process's status, a JSON object with its time. A newcomer clears away the quiet ones.
local name, status, now, stale_seconds = ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4]
if redis.call('HSET', KEYS[1], name, status) == 1 then
  local stored = redis.call('HGETALL', KEYS[1])
  for at = 1, #stored, 2 do
    if cjson.decode(stored[at + 1]).time < now - stale_seconds then redis.call('HDEL', KEYS[1], stored[at]) end
  end
end
redis.call('EXPIRE', KEYS[1], stale_seconds)
