"""Lua scripts, kept in .lua files beside the module that runs them."""

from collections.abc import Sequence
from hashlib import sha1
from pathlib import Path
from typing import Any

from redis.exceptions import NoScriptError

from tallyboard.connection import get_redis


class Script:
    """A script whose first line is its `#!lua` header. Libraries are pasted in below that line."""

    def __init__(self, path: Path, *libraries: Path) -> None:
        header, body = path.read_bytes().split(b"\n", 1)
        self.source = b"\n".join([header, *(library.read_bytes() for library in libraries), body])
        self.sha = sha1(self.source, usedforsecurity=False).hexdigest()

    def __call__(self, keys: Sequence[str], args: Sequence[str | bytes | float] = ()) -> Any:
        """Run it. The first key picks the cluster node; the script may use any key with the same tag."""
        client = get_redis()
        try:
            return client.evalsha(self.sha, len(keys), *keys, *args)
        except NoScriptError:
            return client.eval(self.source, len(keys), *keys, *args)
