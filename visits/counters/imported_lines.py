"""Remembers which lines have been counted, so that importing them again counts nothing twice.

Each hour keeps a short fingerprint of each counted line. A line is new if this file has it more often than
the hour did when the file was opened. So it does not matter how logs were grown, rotated, cut or joined.

Among the fingerprints are notes of the same length, such as `#0000012`, which say how many of them were no
pageviews.
"""

import re
from base64 import b64encode
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from hashlib import blake2b
from typing import Any

from more_itertools import map_reduce

from tallyboard.redis.connection import get_redis
from visits.counters.sites import Site

PAGEVIEW, LEFT_OUT, FAILED = b"", b"left out", b"failed"  # What a line was counted as.
QUARTER_SECONDS = 900  # Every zone's hours begin on a quarter hour.

_NOTE = re.compile(rb"#(\d{7})")
_DIGEST_BYTES, _FINGERPRINT_LENGTH = 6, 8
_HOURS_IN_MEMORY = 48


@dataclass
class _Hour:
    key: str
    length_before: int
    length: int


class NewLines:
    """The fingerprints for one batch, by quarter hour. Without `earlier`, every line is new."""

    def __init__(self, earlier: "ImportedLines | None") -> None:
        self._earlier = earlier
        self.fingerprints: defaultdict[int, bytearray] = defaultdict(bytearray)
        self.others: Counter[int] = Counter()  # How many of them are no pageviews.

    def admit(self, time: float, line: str, kind: bytes) -> bool:
        """Whether it is new. `kind` lets a line that was left out as a bot's count if bots are included."""
        quarter = int(time) // QUARTER_SECONDS
        fingerprint = b64encode(blake2b(line.encode(), digest_size=_DIGEST_BYTES, person=kind).digest())
        if self._earlier and self._earlier.match(quarter, fingerprint):
            return False
        self.fingerprints[quarter] += fingerprint
        if kind != PAGEVIEW:
            self.others[quarter] += 1
        return True


class ImportedLines:
    """For one reading of one file."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._hours: dict[str, _Hour] = {}
        self._by_quarter: dict[int, _Hour] = {}
        self._unmatched: OrderedDict[str, Counter[bytes]] = OrderedDict()

    def has_any_in(self, quarters: Iterable[int]) -> bool:
        # Every hour is looked at now, so that `changes_for` notices an import that comes between.
        return sum(self._hour(quarter).length_before for quarter in quarters) > 0

    def match(self, quarter: int, fingerprint: bytes) -> bool:
        """Whether an earlier import had this line. Each of its lines matches only once."""
        hour = self._hour(quarter)
        if not hour.length_before:
            return False
        unmatched = self._earlier_lines(hour)
        left = unmatched.pop(fingerprint, 0)
        if left > 1:
            unmatched[fingerprint] = left - 1
        return left > 0

    def changes_for(self, new: NewLines) -> list[dict[str, Any]]:
        """For the batch that counts these lines. It is refused if another import has changed a length."""
        changes = []
        for key, quarters in map_reduce(new.fingerprints, lambda quarter: self._hour(quarter).key).items():
            hour, others = self._hours[key], sum(new.others[quarter] for quarter in quarters)
            lines = "".join(new.fingerprints[quarter].decode() for quarter in quarters)
            lines += f"#{others:07d}" if others else ""
            changes.append({"key": key, "length": hour.length, "lines": lines})
            hour.length += len(lines)
        return changes

    def _hour(self, quarter: int) -> _Hour:
        if quarter not in self._by_quarter:
            key = self._site.keys.imported(*self._site.calendar.hour_of(quarter * QUARTER_SECONDS))
            if key not in self._hours:
                length = get_redis().strlen(key)
                self._hours[key] = _Hour(key, length, length)
            self._by_quarter[quarter] = self._hours[key]
        return self._by_quarter[quarter]

    def _earlier_lines(self, hour: _Hour) -> Counter[bytes]:
        if hour.key not in self._unmatched:
            stored = get_redis().getrange(hour.key, 0, hour.length_before - 1)
            starts = range(0, len(stored), _FINGERPRINT_LENGTH)
            self._unmatched[hour.key] = Counter(stored[at : at + _FINGERPRINT_LENGTH] for at in starts)
            if len(self._unmatched) > _HOURS_IN_MEMORY:
                self._unmatched.popitem(last=False)
        return self._unmatched[hour.key]


def imported_pageviews(site: Site, day: date, hour: int) -> int:
    """Of lines that release 1 imported, it also counts those that were left out or had failed."""
    stored = get_redis().get(site.keys.imported(day, hour)) or b""
    notes = _NOTE.findall(stored)
    return len(stored) // _FINGERPRINT_LENGTH - len(notes) - sum(map(int, notes))
