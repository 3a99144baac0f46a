#!lua flags=allow-oom
-- Builds the first missing month. KEYS holds pairs: a month's bitmap, and that of one of its days.
-- Returns how many keys it has dealt with.
-- Needs: month_users.lua
for at = 1, #KEYS, 2 do
  if redis.call('EXISTS', KEYS[at]) == 0 and build_month(KEYS[at], KEYS[at + 1]) then return at + 1 end
end
return #KEYS
