"""Lua scripts. Each package keeps its own in a folder named lua."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from hashlib import sha1
from pathlib import Path
from typing import Any, NamedTuple

from redis.cluster import RedisCluster
from redis.exceptions import NoScriptError, ResponseError

from tallyboard.redis.connection import FailoverRedis, get_redis

_PACKAGES = Path(__file__).parents[2]
_SHARED = Path(__file__).with_name("lua")
_NEEDS = re.compile(r"^-- Needs: (.+)$", re.MULTILINE)
_LINE_IN_ERROR = re.compile(r"@?user_script:(\d+)")
_HASH_TAG = re.compile(r"^[^{]*\{[^}]+\}")
_NEVER_WRITTEN = "never-written"


class _Source(NamedTuple):
    text: bytes
    sha: str


class Script:
    """A script whose first line is its `#!lua` header, or says why it has none.

    A line such as `-- Needs: a.lua, b.lua` names files by their path from its own folder, or in the shared
    one. They are pasted in, once each, below the header.

    While Redis refuses writes, it refuses any script with a header unless that says `no-writes`. So
    `no_writes` gives a script that header, for calls that only read.

    `is_short` is for a script so short that the client's own work on each command would show beside it.
    """

    def __init__(self, path: str, no_writes: bool = False, is_short: bool = False) -> None:
        self._is_short = is_short
        *libraries, own = dict.fromkeys(_with_needs(_PACKAGES / path))
        header, *body = _numbered_lines(own)
        self._header = "#!lua flags=no-writes" if no_writes else header[1]
        lines = [*(line for library in libraries for line in _numbered_lines(library)), *body]
        self._origins = [header[0], header[0], *(origin for origin, _ in lines)]
        self._body = "\n".join(text for _, text in lines)

    def __call__(self, keys: Sequence[str], args: Sequence[str | bytes | float] = ()) -> Any:
        """Run it. The first key picks the cluster node; the script may use any key with the same tag."""
        client, source = get_redis(), self._plain
        if isinstance(client, RedisCluster) and (tag := _HASH_TAG.match(keys[0])):
            # While a slot moves, its keys are on two nodes, and a script would find only some. Both nodes
            # refuse a command with several keys of which one is missing, so this makes it wait.
            keys, source = [*keys, f"{tag[0]}:{_NEVER_WRITTEN}"], self._without_last_key
        try:
            try:
                if self._is_short and type(client) is FailoverRedis:
                    return client.execute_directly("EVALSHA", source.sha, len(keys), *keys, *args)
                return client.evalsha(source.sha, len(keys), *keys, *args)
            except NoScriptError:
                return client.eval(source.text, len(keys), *keys, *args)
        except ResponseError as error:
            error.args = (self.with_file_names(str(error)),)
            raise

    @property
    def text(self) -> bytes:
        return self._plain.text

    def with_file_names(self, message: str) -> str:
        """Redis counts the lines of the pasted whole."""
        origins = dict(enumerate(self._origins, 1))
        return _LINE_IN_ERROR.sub(lambda found: origins.get(int(found[1]), found[0]), message)

    @cached_property
    def _plain(self) -> _Source:
        return self._source("")

    @cached_property
    def _without_last_key(self) -> _Source:
        return self._source("table.remove(KEYS)")

    def _source(self, second_line: str) -> _Source:
        text = f"{self._header}\n{second_line}\n{self._body}\n".encode()
        return _Source(text, sha1(text, usedforsecurity=False).hexdigest())


def _with_needs(path: Path) -> Iterator[Path]:
    for line in _NEEDS.findall(path.read_text("utf-8")):
        for name in line.split(", "):
            near = (path.parent / name).resolve()
            yield from _with_needs(near if near.exists() else _SHARED / name)
    yield path


def _numbered_lines(path: Path) -> list[tuple[str, str]]:
    lines = path.read_text("utf-8").splitlines()
    return [(f"{path.name}:{number}", text) for number, text in enumerate(lines, 1)]
