"""The file: gzipped JSON lines. A header, the SQL rows, pieces of Redis keys, and an end that counts them.

The rows of history follow the pieces, or lie among them.
Redis's bytes are written as Latin-1 text, so any byte survives and ASCII stays readable.
"""

import gzip
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from math import isnan
from typing import IO, Annotated, Any, Literal, Self

from django.template.defaultfilters import pluralize
from pydantic import BaseModel, Field, NonNegativeInt, TypeAdapter, ValidationError, model_validator

from tallyboard import formats
from tallyboard.errors import InvalidInput
from tallyboard.redis.keys import PREFIX

LONGEST_LINE = 256_000_000


@dataclass
class Counts:
    rows: int = 0
    keys: int = 0

    def __str__(self) -> str:
        return f"{self.rows:,} row{pluralize(self.rows)} and {self.keys:,} key{pluralize(self.keys)}"


class Version(BaseModel):
    """All that every format's first line is sure to have."""

    tallyboard_backup: int


class Header(Version):
    made_at: datetime
    models: list[str]
    migrations: list[tuple[str, str]]
    notes: dict[str, dict[str, str]]
    formats: dict[str, int] = {}  # The newest that its keys may be in. Release 1 wrote none.


class Row(BaseModel):
    record: Literal["row"] = "row"
    model: str
    pk: Any
    fields: dict[str, Any]


class Piece(BaseModel):
    """Part of a key. Hashes list fields and values in turn, and sorted sets members and scores."""

    record: Literal["piece"] = "piece"
    key: Annotated[str, Field(pattern=f"^{PREFIX}")]
    type: Literal["string", "list", "set", "hash", "zset"]
    offset: NonNegativeInt  # How many bytes or values of the key came before.
    expires: NonNegativeInt | None  # In Unix milliseconds.
    values: Annotated[list[str], Field(min_length=1)]

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        (self.key + "".join(self.values)).encode("latin-1")
        if self.type in ("hash", "zset") and len(self.values) % 2:
            raise ValueError("a value is missing")
        if self.type == "zset" and any(isnan(float(score)) for score in self.values[1::2]):
            raise ValueError("a score is not a number")
        return self


class End(BaseModel):
    record: Literal["end"] = "end"
    records: int


_RECORD: TypeAdapter[Row | Piece | End] = TypeAdapter(
    Annotated[Row | Piece | End, Field(discriminator="record")]
)


def read_header(file: IO[bytes]) -> Header:
    line = next(_lines(file), b"")
    try:
        formats.BACKUP.require_readable(Version.model_validate_json(line).tallyboard_backup, "The backup")
        return Header.model_validate_json(line)
    except ValidationError:
        raise InvalidInput("This is not a Tallyboard backup.") from None


def read_records(file: IO[bytes]) -> Iterator[Row | Piece]:
    lines = _lines(file)
    next(lines)
    for count, line in enumerate(lines):
        try:
            record = _RECORD.validate_json(line)
        except ValidationError:
            raise InvalidInput(f"The backup is damaged at line {count + 2:,}.") from None
        if not isinstance(record, End):
            yield record
        elif record.records == count and next(lines, None) is None:  # Reading on checks gzip's checksum.
            return
        else:
            raise InvalidInput("The backup is damaged: lines have been added or removed.")
    raise InvalidInput("The backup is incomplete: its end is missing.")


def _lines(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    try:
        with gzip.open(file) as unpacked:
            yield from iter(lambda: unpacked.readline(LONGEST_LINE), b"")
    except EOFError:
        raise InvalidInput("The backup is incomplete: its end is missing.") from None
    except (gzip.BadGzipFile, zlib.error):
        raise InvalidInput("This is not a Tallyboard backup, or it is damaged.") from None
