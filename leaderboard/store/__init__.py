"""The only code that spells a key or holds Lua, apart from what `upgrades` knows of earlier formats."""
