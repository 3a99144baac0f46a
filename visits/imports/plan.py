"""What importing some history into a site would do, and doing it."""

from collections import defaultdict
from datetime import date
from hashlib import sha256

from django.db import IntegrityError
from django.template.defaultfilters import pluralize

from tallyboard.errors import InvalidInput
from visits.counters.sites import Site
from visits.history import snapshot
from visits.history.imported_days import NewDay, note_imports, store_import, stored_totals, was_counted
from visits.imports.plausible import History
from visits.models import Import
from visits.reports.labels import span_label
from visits.values import printable


class ImportPlan:
    def __init__(self, site: Site, history: History) -> None:
        self.site, self.history = site, history
        self.days: dict[date, NewDay] = {}  # Those that it would add.
        self._left_out: defaultdict[str, list[date]] = defaultdict(list)  # By the reason.
        span, today = (min(history.days), max(history.days)), site.calendar.today()
        counted, earlier = snapshot.History(site, *span), stored_totals(site, *span)
        for day, new in sorted(history.days.items()):
            if was_counted(counted, day):
                self._left_out["counted by Tallyboard itself"].append(day)
            elif day in earlier and earlier[day] == new.totals:
                self._left_out["imported before"].append(day)
            elif day in earlier:
                self._left_out[
                    "imported before with other figures, which stay unless that import is removed"
                ].append(day)
            elif day >= today:
                self._left_out["not over yet"].append(day)
            else:
                self.days[day] = new

    @property
    def contents(self) -> str:
        visits, pageviews = (
            sum(getattr(one.totals, name) for one in self.days.values()) for name in ("visits", "pageviews")
        )
        return f"{_some(list(self.days))}, with {visits:,} visits and {pageviews:,} pageviews"

    @property
    def remarks(self) -> list[str]:
        return [
            *(f"Left out, as {why}: {_some(days)}." for why, days in self._left_out.items()),
            *self.history.remarks,
        ]

    @property
    def mark(self) -> str:
        """It changes if what would be imported does."""
        return sha256(
            repr((self.site.name, [(day, one.totals) for day, one in self.days.items()])).encode()
        ).hexdigest()

    def carry_out(self, file_name: str, made_by: str = "") -> Import | None:
        """None if it has no day to add."""
        if not self.days:
            note_imports(self.site)
            return None
        origin = Import(
            site=self.site.name,
            source=self.history.source,
            file_name=printable(file_name, 255),
            made_by=made_by,
        )
        try:
            store_import(self.site, origin, self.days)
        except IntegrityError:
            raise InvalidInput(
                "Another import has just added some of these days, so this one added none."
            ) from None
        return origin


def _some(days: list[date]) -> str:
    return f"{len(days):,} day{pluralize(len(days))} ({span_label(days[0], days[-1])})"
