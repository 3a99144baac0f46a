"""HyperLogLogs in Redis's own format, made from marks. That is how one forgets a visitor.

The format is described at the top of hyperloglog.c, in Redis and in Valkey.
"""

import re

from visits.counters.marks import REGISTERS

_DENSE, _SPARSE = 0, 1
# As Redis would: its `hll-sparse-max-bytes` is 3,000 unless someone changes it.
_MOST_SPARSE_BYTES, _HIGHEST_SPARSE_RANK = 3000, 32


def encode(registers: bytes) -> bytes:
    """Return nothing if no register is filled."""
    if not (filled := REGISTERS - registers.count(0)):
        return b""
    if filled <= _MOST_SPARSE_BYTES and max(set(registers)) <= _HIGHEST_SPARSE_RANK:
        sparse = re.sub(rb"\0+|[^\0]", _sparse_code, registers)
        if len(sparse) <= _MOST_SPARSE_BYTES:
            return _header(_SPARSE) + sparse
    fours = zip(*(registers[at::4] for at in range(4)), strict=True)  # Six bits each, the lowest first.
    packed = ((a | b << 6 | c << 12 | d << 18).to_bytes(3, "little") for a, b, c, d in fours)
    return _header(_DENSE) + b"".join(packed)


def _header(encoding: int) -> bytes:
    """The last bit says that the cached count is out of date."""
    return b"HYLL" + bytes([encoding]) + bytes(10) + b"\x80"


def _sparse_code(run: re.Match[bytes]) -> bytes:
    """Return one byte for a filled register, and one or two for a run of empty ones."""
    if rank := run[0][0]:
        return bytes([0x80 | rank - 1 << 2])
    length = len(run[0])
    return (0x4000 | length - 1).to_bytes(2) if length > 64 else bytes([length - 1])
