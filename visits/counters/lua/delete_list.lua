#!lua flags=allow-oom
-- Takes a name out of its index, KEYS[1], and deletes its keys in the same step, so that none is left unlisted.
redis.call('SREM', KEYS[1], ARGV[1])
return redis.call('UNLINK', unpack(KEYS, 2))
