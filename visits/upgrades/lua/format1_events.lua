#!lua flags=no-writes
-- A page of format 1's event log in one reply, as JSON: for each item its id, then its fields' names and values.
local item_prefix, low, high, size = unpack(ARGV)
local rows = {}
for at, id in ipairs(redis.call('ZRANGEBYLEX', KEYS[1], low, high, 'LIMIT', 0, size)) do
  rows[at] = {id, redis.call('HGETALL', item_prefix .. id)}
end
return cjson.encode(rows)
