-- No header: `no-writes` forbids PFCOUNT, and any other is refused whenever Redis refuses writes.
-- The bytes that KEYS take, and their members as counted by the command ARGV[1], if there is one.
local bytes, members = 0, 0
for _, key in ipairs(KEYS) do
  local size = redis.call('MEMORY', 'USAGE', key, 'SAMPLES', 200)
  if size then
    bytes = bytes + size
    if ARGV[1] ~= '' then members = members + redis.call(ARGV[1], key) end
  end
end
return {bytes, members}
