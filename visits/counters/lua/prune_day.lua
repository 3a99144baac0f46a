#!lua flags=allow-oom
-- Deletes some of a day's keys, KEYS[3] onwards. If ARGV[1] is 1, its users are among them, and are remembered as
-- having been here before. ARGV[2] is the key of its month's users.
-- Needs: month_users.lua
local earlier_users, users = KEYS[1], KEYS[2]
if ARGV[1] == '1' then redis.call('BITOP', 'OR', earlier_users, earlier_users, users) end
redis.call('UNLINK', unpack(KEYS, 3))
if ARGV[1] == '1' then rebuild_month(ARGV[2], users) end
