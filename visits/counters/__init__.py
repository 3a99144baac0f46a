"""What lives in Redis: its keys and Lua, bitmaps of users, HyperLogLogs, open visits and the journal."""
