#!lua flags=allow-oom
-- As count_visitors.lua, with the HyperLogLogs ARGV[2] onward under KEYS, which live only within this script.
for at, key in ipairs(KEYS) do
  if ARGV[at + 1] ~= '' then redis.call('SET', key, ARGV[at + 1], 'EX', 60) end
end
local counts = {}
for at, keys in ipairs(cjson.decode(ARGV[1])) do
  counts[at] = #keys > 0 and redis.call('PFCOUNT', unpack(keys)) or 0
end
redis.call('DEL', unpack(KEYS))
return counts
