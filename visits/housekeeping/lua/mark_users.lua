#!lua
-- Sets the bit of each user in ARGV in one bitmap.
-- Needs: ../../counters/lua/user_numbers.lua
local numbers, ids, known, meta, bitmap = unpack(KEYS)
for _, user in ipairs(ARGV) do
  redis.call('SETBIT', bitmap, user_number(numbers, ids, known, meta, user), '1')
end
