"""What adding or removing some users does to a segment. It can be shown first, and reported afterwards."""

import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from more_itertools import chunked

from visits.counters.segments import Segment
from visits.counters.users import IDS_A_PAGE

FOR_GOOD = datetime.max.replace(tzinfo=UTC)

# Each thing that can happen to one user: how it reads beforehand, and afterwards.
_EFFECTS = {
    "added": ("to add", "added"),
    "extended": ("to stay longer", "extended"),
    "shortened": ("to leave sooner", "shortened"),
    "ended": ("to leave now, as their date has passed", "ended, as their date has passed"),
    "removed": ("to remove", "removed"),
    "same": ("already in it, and left as they are", "already in it, and left as they were"),
    "past": ("to skip, as their date has passed", "skipped, as their date has passed"),
    "absent": ("not in it", "not in it"),
}


@dataclass
class Change:
    segment: Segment
    counts: Counter[str] = field(default_factory=Counter)
    _staying: list[tuple[str, datetime | None]] = field(default_factory=list)
    _leaving: list[str] = field(default_factory=list)

    @classmethod
    def adding(cls, segment: Segment, members: Iterable[tuple[str, datetime | None]]) -> "Change":
        """Each user comes once. Without an expiry, a member keeps theirs and a newcomer stays for good."""
        change, now = cls(segment), time.time()
        for page in chunked(members, IDS_A_PAGE):
            current = segment.memberships([user for user, _ in page])
            for user, asked in page:
                before = (current[user] or FOR_GOOD) if user in current else None
                after = asked or before or FOR_GOOD
                if after.timestamp() <= now:
                    effect = "ended" if before else "past"
                    change._leaving += [user] if before else []
                elif before and abs((after - before).total_seconds()) < 1:
                    effect = "same"
                else:
                    effect = "added" if not before else "extended" if after > before else "shortened"
                    change._staying.append((user, None if after == FOR_GOOD else after))
                change.counts[effect] += 1
        return change

    @classmethod
    def removing(cls, segment: Segment, users: Iterable[str]) -> "Change":
        change = cls(segment)
        for page in chunked(users, IDS_A_PAGE):
            members = segment.memberships(page)
            change._leaving += members
            change.counts.update(removed=len(members), absent=len(page) - len(members))
        return change

    @property
    def changes_anything(self) -> bool:
        return bool(self._staying or self._leaving)

    def apply(self) -> None:
        self.segment.update_each(self._staying)
        for page in chunked(self._leaving, IDS_A_PAGE):
            self.segment.remove(*page)

    def describe(self, is_done: bool) -> list[str]:
        return [
            f"{count:,} {'member' if count == 1 else 'members'} {texts[is_done]}"
            if effect in ("added", "removed")
            else f"{count:,} {texts[is_done]}"
            for effect, texts in _EFFECTS.items()
            if (count := self.counts[effect])
        ]
