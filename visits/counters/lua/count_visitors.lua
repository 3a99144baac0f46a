-- No header: `no-writes` forbids PFCOUNT, and any other is refused whenever Redis refuses writes.
-- The size of each union of HyperLogLogs in ARGV[1], a JSON list of key lists. Cluster pipelines refuse PFCOUNT.
local counts = {}
for at, keys in ipairs(cjson.decode(ARGV[1])) do
  counts[at] = #keys > 0 and redis.call('PFCOUNT', unpack(keys)) or 0
end
return counts
