#!lua flags=allow-oom
-- Deletes the day ARGV[1] in one step, so that live traffic finds it whole or gone.
-- If ARGV[2] is 1, its users are remembered as having been here before. ARGV[3] is the key of its month's users.
-- Needs: month_users.lua
local days, unsettled, earlier_users, users = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
if ARGV[2] == '1' then redis.call('BITOP', 'OR', earlier_users, earlier_users, users) end
redis.call('UNLINK', unpack(KEYS, 4))
rebuild_month(ARGV[3], users)
redis.call('HDEL', unsettled, ARGV[1])
redis.call('ZREM', days, ARGV[1])
