#!lua flags=no-writes
-- Some entries of a journal, from the position ARGV[1] until they hold ARGV[2] bytes. Positions count every entry
-- that the journal has ever had, so trimming does not move them. Returns the next position, the end, and the entries.
local journal, meta = unpack(KEYS)
local trimmed = tonumber(redis.call('HGET', meta, 'trimmed') or 0)
local first, length = math.max(0, tonumber(ARGV[1]) - trimmed), redis.call('LLEN', journal)
local entries, bytes = {}, 0
while first + #entries < length and bytes < tonumber(ARGV[2]) do
  local at = first + #entries
  for _, entry in ipairs(redis.call('LRANGE', journal, at, at + math.min(#entries, 100))) do
    entries[#entries + 1], bytes = entry, bytes + #entry
  end
end
return {trimmed + first + #entries, trimmed + length, entries}
