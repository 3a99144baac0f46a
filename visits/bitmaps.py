"""Set algebra on bitmaps of users, inside Redis."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from tallyboard.connection import get_redis, pipeline
from tallyboard.errors import REDIS_ERRORS
from tallyboard.scripts import Script
from visits.keys import SiteKeys

SCRATCH_SECONDS = 120

# BITOP is fast only for up to 16 keys, and only as far as the shortest of them reaches.
_FAST_KEYS = 16
_PAGE_BYTES = 4096
_BITS_OF_BYTE = [tuple(bit for bit in range(8) if byte & 0x80 >> bit) for byte in range(256)]

_bitop = Script(Path(__file__).with_name("bitmaps.lua"))


class Bitmap(NamedTuple):
    length: int
    key: str


class Workspace:
    """A context manager that owns the scratch keys of one query. They expire if the process dies."""

    def __init__(self, keys: SiteKeys) -> None:
        self._keys = keys
        self._scratch: list[str] = []
        self.empty = Bitmap(0, keys.scratch("empty"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._scratch:
            with suppress(*REDIS_ERRORS):
                get_redis().unlink(*self._scratch)

    def stored(self, keys: Sequence[str]) -> list[Bitmap]:
        reads = pipeline()
        for key in keys:
            reads.strlen(key)
        return [Bitmap(*pair) for pair in zip(reads.execute(), keys, strict=True)]

    def union(self, bitmaps: Iterable[Bitmap]) -> Bitmap:
        return self._reduce("OR", [bitmap for bitmap in bitmaps if bitmap.length])

    def intersection(self, bitmaps: Iterable[Bitmap]) -> Bitmap:
        operands = list(bitmaps)
        return self._reduce("AND", operands) if all(bitmap.length for bitmap in operands) else self.empty

    def symmetric_difference(self, first: Bitmap, second: Bitmap) -> Bitmap:
        return self._reduce("XOR", [bitmap for bitmap in (first, second) if bitmap.length])

    def difference(self, kept: Bitmap, removed: Bitmap) -> Bitmap:
        # "AND NOT" would lose whatever lies past the end of `removed`.
        return self.symmetric_difference(kept, self.intersection([kept, removed]))

    def count(self, bitmap: Bitmap) -> int:
        return get_redis().bitcount(bitmap.key) if bitmap.length else 0

    def numbers(self, bitmap: Bitmap, skip: int = 0) -> Iterator[int]:
        """The set bits in order, read a page at a time."""
        for start in range(0, bitmap.length, _PAGE_BYTES):
            page = get_redis().getrange(bitmap.key, start, start + _PAGE_BYTES - 1)
            if skip >= (size := int.from_bytes(page).bit_count()):
                skip -= size
                continue
            found = [
                8 * at + bit for at, byte in enumerate(page, start) if byte for bit in _BITS_OF_BYTE[byte]
            ]
            yield from found[skip:]
            skip = 0

    def _reduce(self, operation: str, bitmaps: list[Bitmap]) -> Bitmap:
        while len(bitmaps) > 1:
            bitmaps = sorted(bitmaps)
            groups = [bitmaps[at : at + _FAST_KEYS] for at in range(0, len(bitmaps), _FAST_KEYS)]
            bitmaps = [self._combine(operation, group) if group[1:] else group[0] for group in groups]
        return bitmaps[0] if bitmaps else self.empty

    def _combine(self, operation: str, group: list[Bitmap]) -> Bitmap:
        key = self._keys.scratch(secrets.token_hex(8))
        self._scratch.append(key)
        return Bitmap(_bitop([key, *(bitmap.key for bitmap in group)], [operation, SCRATCH_SECONDS]), key)
