#!lua flags=allow-oom
-- Takes entries from the head of a journal, for as long as their first lines are among ARGV.
local journal, meta = unpack(KEYS)
local is_saved, count = {}, 0
for _, header in ipairs(ARGV) do is_saved[header] = true end
while is_saved[(redis.call('LINDEX', journal, 0) or ''):match('^[^\n]*')] do
  redis.call('LPOP', journal)
  count = count + 1
end
if count > 0 then redis.call('HINCRBY', meta, 'trimmed', count) end
