"""Keeps an uploaded file between its preview and its use: in Redis, since another host may answer next."""

import re
import secrets
import zlib

from tallyboard.errors import InvalidInput
from tallyboard.redis.connection import get_redis
from visits.counters.sites import Site

KEPT_MINUTES = 30

_PIECE_BYTES = 2**20


def keep_upload(site: Site, content: bytes) -> str:
    """Returns the name to fetch it by."""
    name, packed = secrets.token_hex(16), zlib.compress(content, 1)
    get_redis().set(_key(site, name), b"", ex=60 * KEPT_MINUTES)
    for start in range(0, len(packed), _PIECE_BYTES):
        get_redis().append(_key(site, name), packed[start : start + _PIECE_BYTES])
    return name


def fetch_upload(site: Site, name: str) -> bytes:
    packed = re.fullmatch("[0-9a-f]{32}", name) and get_redis().get(_key(site, name))
    if not packed:
        raise InvalidInput(
            f"That file was used already, or is over {KEPT_MINUTES} minutes old. Choose it again."
        )
    return zlib.decompress(packed)


def forget_upload(site: Site, name: str) -> None:
    get_redis().unlink(_key(site, name))


def _key(site: Site, name: str) -> str:
    return site.keys.scratch(f"upload:{name}")
