"""HyperLogLogs in Redis's own format, made from marks. That is how one forgets a visitor.

The format is described at the top of hyperloglog.c, in Redis and in Valkey.
"""

import numpy as np

from visits.counters.marks import REGISTERS

_DENSE, _SPARSE = 0, 1
# As Redis would: its `hll-sparse-max-bytes` is 3,000 unless someone changes it.
_MOST_SPARSE_BYTES, _HIGHEST_SPARSE_RANK = 3000, 32


def encode(registers: np.ndarray) -> bytes:
    if np.count_nonzero(registers) <= _MOST_SPARSE_BYTES and registers.max() <= _HIGHEST_SPARSE_RANK:
        sparse = _sparse(registers)
        if len(sparse) <= _MOST_SPARSE_BYTES:
            return _header(_SPARSE) + sparse
    first, second, third, fourth = registers.reshape(-1, 4).T  # Six bits each, the lowest first.
    packed = [first | second << 6, second >> 2 | third << 4, third >> 4 | fourth << 2]
    return _header(_DENSE) + np.stack(packed, axis=1).tobytes()


def _header(encoding: int) -> bytes:
    """The last bit says that the cached count is out of date."""
    return b"HYLL" + bytes([encoding]) + bytes(10) + b"\x80"


def _sparse(registers: np.ndarray) -> bytes:
    """Before each filled register, and after the last, a run of empty ones in no, one or two bytes."""
    filled = np.flatnonzero(registers)
    gaps = np.diff(filled, prepend=-1, append=REGISTERS) - 1
    ranks = np.append(registers[filled].astype(np.int64), 0)
    codes = [0x40 | gaps - 1 >> 8, gaps - 1 & 0xFF, 0x80 | ranks - 1 << 2]
    is_needed = np.stack([gaps > 64, gaps > 0, ranks > 0], axis=1)
    return np.stack(codes, axis=1)[is_needed].astype(np.uint8).tobytes()
