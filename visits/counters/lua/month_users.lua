-- Makes a month's bitmap of users from those of its days. `day_key` is the key of any one of them.
-- Returns whether the month has any.
local function build_month(month_key, day_key)
  local days = {}
  for day = 1, 31 do
    local key = string.format('%s%02d', day_key:sub(1, -3), day)
    if redis.call('EXISTS', key) == 1 then days[#days + 1] = key end
  end
  redis.call('DEL', month_key)
  -- BITOP is fast only for up to 16 keys, none of them missing.
  if #days > 0 then redis.call('BITOP', 'OR', month_key, unpack(days, 1, math.min(16, #days))) end
  if #days > 16 then redis.call('BITOP', 'OR', month_key, month_key, unpack(days, 17)) end
  return #days > 0
end

-- For after a day's bitmap is deleted. Doing it in the same script means that no reader finds the month gone.
local function rebuild_month(month_key, day_key)
  if redis.call('EXISTS', month_key) == 1 then build_month(month_key, day_key) end
end
