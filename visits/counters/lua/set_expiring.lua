#!lua flags=allow-oom
-- A small SET that a full Redis takes too.
redis.call('SET', KEYS[1], ARGV[1], 'EX', ARGV[2])
