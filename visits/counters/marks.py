"""A visitor's mark: all that a HyperLogLog takes from them, which is a register and a rank.

The hash and the estimate are those of Redis, so the marks of some visitors give exactly their PFCOUNT.
"""

import struct
from functools import cache
from math import inf, log

REGISTER_BITS, RANK_BITS = 14, 6
REGISTERS, RANK_MASK = 1 << REGISTER_BITS, (1 << RANK_BITS) - 1

_SEED, _MULTIPLIER, _WORD = 0xADC83B19, 0xC6A4A7935BD1E995, 2**64 - 1


def mark_of(visitor: str) -> int:
    hashed = _murmur_hash_64a(visitor.encode())
    rest = hashed >> REGISTER_BITS | 1 << 64 - REGISTER_BITS
    return hashed % REGISTERS << RANK_BITS | (rest & -rest).bit_length()


def mark_of_erased(user_number: int) -> int:
    """Return the mark that takes the place of an erased user's, which anyone could work out from their id."""
    return mark_of(f"erased:{user_number}")


def estimate(filled: int, weight: float) -> int:
    """From the number of registers that are not 0, and the sum of 2 ** -rank over them.

    It is Otmar Ertl's estimator (arXiv:1702.01284), without the term for the highest rank, which it takes
    some 10^15 visitors to reach.
    """
    return int(REGISTERS**2 / (2 * log(2)) / (weight + REGISTERS * _sigma(REGISTERS - filled)) + 0.5)


@cache
def _sigma(empty: int) -> float:
    if empty == REGISTERS:
        return inf
    share = empty / REGISTERS
    return share + sum(share ** (2**power) * 2 ** (power - 1) for power in range(1, 24))


def _murmur_hash_64a(data: bytes) -> int:
    words, left_over = divmod(len(data), 8)
    hashed = _SEED ^ len(data) * _MULTIPLIER & _WORD
    for word in struct.unpack_from(f"<{words}Q", data):
        word = word * _MULTIPLIER & _WORD
        hashed = (hashed ^ (word ^ word >> 47) * _MULTIPLIER) * _MULTIPLIER & _WORD
    if left_over:
        hashed = (hashed ^ int.from_bytes(data[-left_over:], "little")) * _MULTIPLIER & _WORD
    hashed = (hashed ^ hashed >> 47) * _MULTIPLIER & _WORD
    return hashed ^ hashed >> 47
