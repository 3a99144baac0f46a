"""The lines about pages, kept on disk between reading a log and counting it."""

import marshal
import pickle
import tempfile
from collections.abc import Sequence
from typing import Any, NamedTuple

import zstandard

from visits.counters.imported_lines import QUARTER_SECONDS
from visits.hits import fast_maker


class PageLine(NamedTuple):
    time: float
    browser: int
    text: str
    path: str
    query: str
    status: int
    address: str
    agent: str | None
    referrer: str
    host: str
    not_opened: tuple[str, str] | None
    signs: int


_new_page_line = fast_maker(PageLine)


class PackedLines(NamedTuple):
    data: bytes
    browsers: list[int]
    quarters: set[int]  # The quarter hours since 1970 in which it has lines.

    def unpack(self) -> list[PageLine]:
        return list(map(_new_page_line, marshal.loads(zstandard.decompress(self.data))))


def pack_lines(lines: Sequence[tuple[Any, ...]]) -> PackedLines:
    """Each has the fields of `PageLine`, in a plain tuple, which is all that marshal takes."""
    return PackedLines(
        zstandard.compress(marshal.dumps(list(lines)), 1),
        list({line[1] for line in lines}),
        {int(time) // QUARTER_SECONDS for time in {line[0] for line in lines}},
    )


class Chunk(NamedTuple):
    start: int
    quarters: set[int]


class PageLines:
    """They hold addresses, so the file has no name, and is gone however the process ends."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115

    def close(self) -> None:
        self._file.close()

    def write(self, lines: PackedLines) -> Chunk:
        start = self._file.seek(0, 2)
        pickle.dump(lines, self._file)
        self._file.flush()
        return Chunk(start, lines.quarters)

    def read(self, chunk: Chunk) -> PackedLines:
        self._file.seek(chunk.start)
        return pickle.load(self._file)
