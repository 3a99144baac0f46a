"""Reads CSV as spreadsheets save it: any usual separator, a title above the header, empty rows."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import IO, NamedTuple

from tallyboard.csv_export import unguard
from tallyboard.errors import InvalidInput

MAX_BYTES = 100 * 2**20
MAX_COLUMNS = 500
HEADER_WITHIN_ROWS = 50
SEPARATORS = ",;\t|"


class Row(NamedTuple):
    line: int  # Where the row starts in the file, counted from 1.
    cells: list[str]  # Trimmed. At least as many as the header has; more only if the extra ones hold text.


@dataclass(frozen=True)
class Sheet:
    """Iterate it, any number of times, for the rows below the header. Empty rows are left out."""

    text: str
    separator: str
    header: list[str]
    header_line: int

    def column(self, *names: str) -> int | None:
        """The position of the first of these names in the header. Case, spaces and dashes do not count."""
        folded = [fold(name) for name in self.header]
        for name in map(fold, names):
            if folded.count(name) > 1:
                raise InvalidInput(f"Line {self.header_line}: two columns are named {name!r}. Rename one.")
            if name in folded:
                return folded.index(name)
        return None

    def __iter__(self) -> Iterator[Row]:
        lines = io.StringIO(self.text, newline="")
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
        line = 1
        try:
            for raw in reader:
                cells = [unguard(cell.strip()) for cell in raw]
                while cells and not cells[-1]:
                    cells.pop()
                if len(cells) > MAX_COLUMNS:
                    raise InvalidInput(f"Line {line} has more than {MAX_COLUMNS} columns.")
                if cells and line > self.header_line and cells != self.header:
                    yield Row(line, cells + [""] * (len(self.header) - len(cells)))
                line = reader.line_num + 1
        except csv.Error as error:
            raise InvalidInput(f"Line {line} is not valid CSV ({error}). Check its quotes.") from None


def fold(name: str) -> str:
    """`User ID`, `user-id` and `user_id` are one name."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def read_sheet(
    file: IO[bytes], *columns: Collection[str], encoding: str = "utf-8-sig", bare_column: bool = False
) -> Sheet:
    """Each of `columns` lists the names that one needed column may have. The header is the row with them all.

    With `bare_column`, a file of one column needs no header, and its sheet's header is then empty.
    """
    text = _read_text(file, encoding)
    readings = [Sheet(text, separator, [], 0) for separator in SEPARATORS]
    heads = [_head(reading) for reading in readings]
    wanted = [set(map(fold, names)) for names in columns]
    found = [
        replace(reading, header=row.cells, header_line=row.line)
        for reading, head in zip(readings, heads, strict=True)
        for row in head
        if all(names.intersection(map(fold, row.cells)) for names in wanted)
    ]
    if found:
        return max(found, key=lambda sheet: (len(sheet.header), -sheet.header_line))
    if not any(heads):
        next(iter(readings[0]), None)  # Raises, if the first row is the trouble.
        raise InvalidInput("The file is empty.")
    widest = max((row for head in heads for row in head), key=lambda row: len(row.cells))
    if bare_column and len(widest.cells) == 1:
        return readings[0]
    needed = " and ".join(f"a column named {' or '.join(map(repr, names))}" for names in columns)
    raise InvalidInput(
        f"No header was found. The file needs {needed}. "
        f"Line {widest.line} has: {', '.join(map(repr, widest.cells))[:300]}."
    )


def _read_text(file: IO[bytes], encoding: str) -> str:
    data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InvalidInput(f"The file is larger than {MAX_BYTES // 2**20} MB. Split it.")
    advice = "Save it as CSV UTF-8."
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidInput(f"Line {line} is not {error.encoding.upper()} text. {advice}") from None
    except (LookupError, UnicodeError):
        raise InvalidInput(f"The file cannot be read with the encoding {encoding!r}.") from None
    if "\0" in text:
        raise InvalidInput(f"The file holds NUL bytes, as a workbook or UTF-16 does. {advice}")
    return text


def _head(reading: Sheet) -> list[Row]:
    """The first rows. With the wrong separator, quotes may not parse; the rows before them still count."""
    rows: list[Row] = []
    with suppress(InvalidInput):
        rows.extend(islice(reading, HEADER_WITHIN_ROWS))
    return rows
