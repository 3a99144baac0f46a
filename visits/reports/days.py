"""Users of chosen days, and visitors of chosen hours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice
from typing import Literal

from visits.bitmaps import Bitmap, Workspace
from visits.sites import Site
from visits.users import ids_of

Mode = Literal["any", "all", "first"]


@dataclass(frozen=True)
class DayUsers:
    """The users who came on any of the days, on all of them, or on the first and none of the rest."""

    site: Site
    days: Sequence[date]
    mode: Mode = "any"

    def __len__(self) -> int:
        with Workspace(self.site.keys) as work:
            return work.count(self._bitmap(work))

    def __iter__(self) -> Iterator[str]:
        with Workspace(self.site.keys) as work:
            yield from ids_of(self.site, work.numbers(self._bitmap(work)))

    def __getitem__(self, page: slice) -> list[str]:
        with Workspace(self.site.keys) as work:
            numbers = work.numbers(self._bitmap(work), skip=page.start)
            return list(ids_of(self.site, islice(numbers, page.stop - page.start)))

    def _bitmap(self, work: Workspace) -> Bitmap:
        bitmaps = work.stored([self.site.keys.users(day) for day in self.days])
        if self.mode == "first" and bitmaps:
            return work.difference(bitmaps[0], work.union(bitmaps[1:]))
        return work.intersection(bitmaps) if self.mode == "all" else work.union(bitmaps)
