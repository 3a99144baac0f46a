"""Set algebra on bitmaps of users, inside Redis, in steps that are short for it.

The steps write scratch keys. While Redis refuses writes, they are done in this process instead.
"""

import operator
import secrets
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import reduce
from typing import NamedTuple, Self

from more_itertools import chunked

from tallyboard.errors import REDIS_ERRORS, TallyboardError, unless_writes_are_refused
from tallyboard.redis.connection import STEP, get_redis, pipeline
from tallyboard.redis.scripts import Script
from visits.counters.sites import Site

SCRATCH_SECONDS = 120

_KEYS_A_STEP = 100
_OVERLAPS_A_STEP = _OPERANDS_IN_MEMORY = 16
_READ_BYTES = 2**20

_OPERATORS = {"AND": operator.and_, "OR": operator.or_, "XOR": operator.xor}

_step = Script("visits/counters/lua/bitmaps.lua")
_reading_step = Script("visits/counters/lua/bitmaps.lua", no_writes=True)


class Bitmap(NamedTuple):
    length: int
    key: str


def bits_at(keys: Iterable[str], number: int) -> list[bool]:
    """Whether each of one site's bitmaps holds this user."""
    return [bool(bit) for some in chunked(keys, STEP) for bit in _reading_step(some, ["bits", number])]


def has_bit(bits: bytes, number: int) -> bool:
    return number // 8 < len(bits) and bool(bits[number // 8] & 0x80 >> number % 8)


def bits_of(numbers: Iterable[int]) -> bytes:
    bits = bytearray()
    for number in numbers:
        if (missing := number // 8 + 1 - len(bits)) > 0:
            bits += bytes(missing)
        bits[number // 8] |= 0x80 >> number % 8
    return bytes(bits)


def _as_integer(bits: bytes) -> int:
    # Read little-endian, bitmaps of any length line up.
    return int.from_bytes(bits, "little")


def _read_bitmap(key: str) -> bytes:
    pages: list[bytes] = []
    while not pages or len(pages[-1]) == _READ_BYTES:
        start = len(pages) * _READ_BYTES
        pages.append(get_redis().getrange(key, start, start + _READ_BYTES - 1))
    return b"".join(pages)


class SetAlgebra:
    """A context manager that owns the scratch keys of one query. They expire if the process dies."""

    def __init__(self, site: Site) -> None:
        self._keys = site.keys
        self._scratch: dict[str, float] = {}  # When each was made.
        self._local: dict[str, bytes] = {}  # The scratch keys that Redis refused.
        self.empty = Bitmap(0, site.keys.scratch("empty"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_class: object, *error: object) -> None:
        with suppress(*REDIS_ERRORS, *([TallyboardError] if error_class else [])):
            self.keep_only()

    def keep_only(self, *bitmaps: Bitmap) -> None:
        """Delete the other scratch keys, so that a long loop holds only a few."""
        oldest = min(self._scratch.values(), default=time.monotonic())
        if unwanted := self._scratch.keys() - {bitmap.key for bitmap in bitmaps}:
            self._scratch = {key: made for key, made in self._scratch.items() if key not in unwanted}
            stored = [key for key in unwanted if self._local.pop(key, None) is None]
            if stored:
                with unless_writes_are_refused():
                    get_redis().unlink(*stored)
        # An expired key would have been read as an empty set.
        if time.monotonic() - oldest >= SCRATCH_SECONDS:
            raise TallyboardError(f"The query took over {SCRATCH_SECONDS} seconds. Ask for a shorter range.")

    def _new_key(self) -> str:
        """Whoever writes it must give it SCRATCH_SECONDS to live, in the same script."""
        key = self._keys.scratch(secrets.token_hex(8))
        self._scratch[key] = time.monotonic()
        return key

    def stored(self, keys: Sequence[str]) -> list[Bitmap]:
        lengths = [length for some in chunked(keys, STEP) for length in _reading_step(some, ["lengths"])]
        return list(map(Bitmap, lengths, keys))

    def from_numbers(self, numbers: Iterable[int]) -> Bitmap:
        return self.from_bytes(bits_of(numbers))

    def from_bytes(self, bits: bytes) -> Bitmap:
        key = self._new_key()
        with unless_writes_are_refused():
            _step([key], ["store", bits, SCRATCH_SECONDS])
            return Bitmap(len(bits), key)
        return self._keep_here(key, bits)

    def read(self, bitmap: Bitmap) -> bytes:
        return self._local[bitmap.key] if bitmap.key in self._local else _read_bitmap(bitmap.key)

    def has(self, bitmap: Bitmap, number: int) -> bool:
        if bitmap.key in self._local:
            return has_bit(self._local[bitmap.key], number)
        return bits_at([bitmap.key], number)[0]

    def union(self, bitmaps: Iterable[Bitmap]) -> Bitmap:
        return self._reduce("OR", [bitmap for bitmap in bitmaps if bitmap.length])

    def intersection(self, bitmaps: Iterable[Bitmap]) -> Bitmap:
        operands = list(bitmaps)
        return self._reduce("AND", operands) if all(bitmap.length for bitmap in operands) else self.empty

    def symmetric_difference(self, bitmaps: Iterable[Bitmap]) -> Bitmap:
        return self._reduce("XOR", [bitmap for bitmap in bitmaps if bitmap.length])

    def difference(self, kept: Bitmap, removed: Bitmap) -> Bitmap:
        # "AND NOT" would lose whatever lies past the end of `removed`. This is (kept OR removed) XOR removed,
        # from a copy of `removed`, so that it is right even if a writer changes either meanwhile.
        if not (kept.length and removed.length):
            return kept
        if removed.key not in self._scratch:
            removed = self._combine("OR", self._new_key(), [removed])[0]
        either = self.union([kept, removed])
        return self._combine("XOR", either.key, [either, removed])[0]

    def count(self, bitmap: Bitmap) -> int:
        return self.counts([bitmap])[0] if bitmap.length else 0

    def count_union(self, keys: Sequence[str]) -> int:
        """Of stored bitmaps. Most take one round trip."""
        if len(keys) <= _KEYS_A_STEP:
            with unless_writes_are_refused():
                if (count := _step([self._keys.scratch("union"), *keys], ["count_union"])) is not None:
                    return count
        return self.count(self.union(self.stored(keys)))

    def counts(self, bitmaps: Sequence[Bitmap]) -> list[int]:
        reads = pipeline()
        for bitmap in bitmaps:
            reads.bitcount(bitmap.key)
        return [
            self._number(bitmap).bit_count() if bitmap.key in self._local else count
            for bitmap, count in zip(bitmaps, reads.execute(), strict=True)
        ]

    def overlaps(self, bitmap: Bitmap, others: Sequence[Bitmap]) -> list[int]:
        """How many users it shares with each of the others."""
        start = [self._keys.scratch("overlap"), bitmap.key]
        groups = chunked((other.key for other in others), _OVERLAPS_A_STEP)
        if not self._local:
            with unless_writes_are_refused():
                return [count for group in groups for count in _step([*start, *group], ["overlaps"])]
        users = self._number(bitmap)
        return [(users & self._number(other)).bit_count() for other in others]

    def _reduce(self, operation: str, bitmaps: list[Bitmap]) -> Bitmap:
        """Shortest first, so that each BITOP's keys are of about one length. It needs one scratch key."""
        result, *rest = sorted(bitmaps) or [self.empty]
        key = self._new_key() if rest else ""
        while rest:
            result, used = self._combine(operation, key, [result, *rest[:_KEYS_A_STEP]])
            del rest[: used - 1]
        return result

    def _combine(self, operation: str, key: str, operands: list[Bitmap]) -> tuple[Bitmap, int]:
        """One step. It also returns how many operands it got through, which is at least the first two."""
        keys = [key, *(bitmap.key for bitmap in operands)]
        if self._local.keys().isdisjoint(keys):
            with unless_writes_are_refused():
                length, used = _step(keys, ["combine", operation, SCRATCH_SECONDS])
                return Bitmap(length, key), used
        read = list(map(self.read, operands[:_OPERANDS_IN_MEMORY]))
        users = reduce(_OPERATORS[operation], map(_as_integer, read))
        return self._keep_here(key, users.to_bytes(max(map(len, read)), "little")), len(read)

    def _number(self, bitmap: Bitmap) -> int:
        return _as_integer(self.read(bitmap))

    def _keep_here(self, key: str, bits: bytes) -> Bitmap:
        self._local[key] = bits
        return Bitmap(len(bits), key)


def read_union(site: Site, keys: Sequence[str]) -> bytes:
    """The bitmap of the users in any of these stored ones."""
    with SetAlgebra(site) as work:
        return work.read(work.union(work.stored(keys)))
