"""A site's journal, which holds each batch from when Redis takes it until it is safe in SQL.

An entry is one batch. Its first line gives its format, writer and number. Each later line is a JSON object
for one of its days: the fields that apply_batch.lua decided, and then those of `JournalHits`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from tallyboard import formats
from tallyboard.redis.scripts import Script
from visits.counters.sites import Site

_DAY_IN_LINE = slice(len('{"day":"'), len('{"day":"2026-01-31'))
_BYTES_A_READ = 2_000_000

_read = Script("visits/counters/lua/read_journal.lua")
_trim = Script("visits/counters/lua/trim_journal.lua")


@dataclass
class JournalHits:
    """What a writer sends for one day. A run is one visitor's hits in one batch.

    Lists are flat, because a tuple for each hit would keep the host's garbage collector busy.
    """

    midnight: int  # In Unix milliseconds. The other times count from it.
    links_users: bool = True  # If not, a visit keeps only that someone was signed in.
    # For each run:
    starts: list[int] = field(default_factory=list)
    marks: Sequence[int | None] = ()
    users: Sequence[str | None] = ()
    at_entry: dict[str, list[str]] = field(default_factory=dict)  # By dimension.
    # For each hit:
    runs: list[int] = field(default_factory=list)
    times: list[int] = field(default_factory=list)
    signs: list[int] = field(default_factory=list)
    engaged: list[int] = field(default_factory=list)
    gathered: dict[str, list[str]] = field(default_factory=dict)
    # For each event, the place of its hit, and its properties with their values as JSON.
    # None keeps it out of the log.
    event_hits: list[int] = field(default_factory=list)
    event_properties: list[dict[str, str] | None] = field(default_factory=list)
    # For each tally of requests:
    tally_times: list[int | None] = field(default_factory=list)
    tally_kinds: list[str] = field(default_factory=list)
    tally_names: list[str | None] = field(default_factory=list)
    tally_details: list[str] = field(default_factory=list)
    tally_counts: list[int] = field(default_factory=list)

    def tally(self, time: int | None, kind: str, name: str | None, detail: str, count: int) -> None:
        self.tally_times.append(time)
        self.tally_kinds.append(kind)
        self.tally_names.append(name)
        self.tally_details.append(detail)
        self.tally_counts.append(count)


class Entry(NamedTuple):
    writer: str
    number: int
    lines: list[bytes]

    @classmethod
    def decode(cls, stored: bytes) -> "Entry":
        header, *lines = stored.split(b"\n")
        stored_format, _, batch = header.decode().partition(" ")
        formats.JOURNAL.require_readable(int(stored_format), "The latest traffic")
        writer, _, number = batch.rpartition(" ")
        return cls(writer, int(number), lines)

    def encode(self) -> bytes:
        return b"\n".join([header_of(self.writer, self.number).encode(), *self.lines])


def header_of(writer: str, number: int) -> str:
    return f"{formats.JOURNAL.number} {writer} {number}"


def day_of(line: bytes) -> date:
    return date.fromisoformat(line[_DAY_IN_LINE].decode())


def pages(site: Site) -> Iterator[list[Entry]]:
    """Yield the entries that are there now, oldest first. Those trimmed meanwhile may be passed over."""
    position = 0
    while True:
        position, end, stored = _read([site.keys.journal, site.keys.meta], [position, _BYTES_A_READ])
        if stored:
            yield list(map(Entry.decode, stored))
        if position >= end:
            return


def trim(site: Site, saved: Sequence[Entry]) -> None:
    """Take these entries from the journal's head, unless someone else has."""
    _trim([site.keys.journal, site.keys.meta], [header_of(one.writer, one.number) for one in saved])
