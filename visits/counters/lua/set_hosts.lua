#!lua
-- Sets a site's hosts (ARGV[1]) and, while it has no data, the zone that someone chose (ARGV[2], or empty).
-- KEYS: its meta, and its list of days. One script, because its first batch may come at any moment.
local meta, hosts, zone = KEYS[1], ARGV[1], ARGV[2]
if hosts == '' then redis.call('HDEL', meta, 'hosts') else redis.call('HSET', meta, 'hosts', hosts) end
if zone == '' then return end
local has_data = redis.call('HEXISTS', meta, 'last_write') == 1 or redis.call('EXISTS', KEYS[2]) == 1
if not has_data or redis.call('HGET', meta, 'zone') == zone then
  redis.call('HSET', meta, 'zone', zone, 'zone_chosen', 1)
end
