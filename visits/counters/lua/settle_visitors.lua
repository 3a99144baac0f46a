#!lua flags=allow-oom
-- Makes a day's HyperLogLogs right. KEYS are the unsettled days, the day's hours, and then the day.
-- ARGV[1] is the day, and ARGV[2] its last batch. Any further arguments replace the HyperLogLogs, in their order.
-- Without them, the hours are only merged into the day.
local call, day, hours = redis.call, KEYS[#KEYS], {unpack(KEYS, 2, #KEYS - 1)}
local last_batch = call('HGET', KEYS[1], ARGV[1])
if not last_batch then return end
if ARGV[3] then
  for at = 2, #KEYS do
    if ARGV[at + 1] == '' then call('DEL', KEYS[at]) else call('SET', KEYS[at], ARGV[at + 1]) end
  end
elseif call('EXISTS', unpack(hours)) > 0 then
  call('PFMERGE', day, unpack(hours))
end
-- After a later batch the day stays unsettled, and readers go on counting its visitors from its rows.
if last_batch == ARGV[2] then call('HDEL', KEYS[1], ARGV[1]) end
