-- The dense number that stands for a user in every bitmap, allotted on first sight.
local function user_number(numbers_key, ids_key, known_key, meta_key, id)
  local number = redis.call('HGET', numbers_key, id)
  if not number then
    number = string.format('%d', redis.call('HINCRBY', meta_key, 'users', 1) - 1)
    redis.call('HSET', numbers_key, id, number)
    redis.call('HSET', ids_key, number, id)
    redis.call('SETBIT', known_key, number, '1')
  end
  return number
end
