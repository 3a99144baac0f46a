#!lua flags=allow-oom
-- The steps of erasing a user. ARGV[1] names one.
local call, steps = redis.call, {}

-- Parts the user from their number, so that whatever they do next starts afresh under a new one.
-- The number and a digest of their id are noted until cleared everywhere, so an erasure that was cut short can go on.
function steps.detach(id, digest)
  local numbers, ids, known, erasing = unpack(KEYS)
  local number = call('HGET', numbers, id)
  call('SADD', erasing, (number or '') .. ':' .. digest)
  if number then
    call('HDEL', numbers, id)
    call('HDEL', ids, number)
    call('SETBIT', known, number, '0')
  end
end

function steps.clear(number)
  for _, key in ipairs(KEYS) do
    -- Clearing a bit past the end would lengthen the bitmap.
    if call('GETBIT', key, number) == 1 then call('SETBIT', key, number, '0') end
  end
end

steps[ARGV[1]](ARGV[2], ARGV[3])
