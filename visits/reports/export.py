"""Every pageview and event of a range, as CSV or Parquet. The rows pass through the disk, not the memory."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import IO, Any

import orjson

from tallyboard.errors import InvalidInput
from visits.counters.sites import Site
from visits.dimensions import GATHERED
from visits.history.imported_days import imported_totals
from visits.history.snapshot import History
from visits.queries.export import as_json_lines, as_parquet
from visits.queries.public_tables import AT_ENTRY
from visits.reports.imported import imported_notice
from visits.reports.labels import days_label, span_label
from visits.reports.pruned import pruned_days, pruned_notice


@dataclass(frozen=True)
class HitExport:
    site: Site
    first: date
    last: date
    with_users: bool = False
    with_suspected: bool = False

    def __post_init__(self) -> None:
        if self.last < self.first:
            raise InvalidInput("The last day is before the first.")

    @property
    def name(self) -> str:
        return f"{self.site.name}-hits-{self.first}-{self.last}"

    @property
    def columns(self) -> list[str]:
        return [
            *("time", "date", "visit", "step", "type", *GATHERED, "properties", "engaged_ms"),
            *AT_ENTRY,
            *("visit_seconds", "bounced", "visitor_mark"),
            *(["user_id"] if self.with_users else []),
            *(["suspected"] if self.with_suspected else []),
        ]

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """Yield them spelt for CSV."""
        for line in as_json_lines(History(self.site, self.first, self.last), self.columns):
            yield tuple(orjson.loads(line).values())

    def write_parquet(self, file: IO[bytes]) -> None:
        with as_parquet(History(self.site, self.first, self.last), self.columns) as written:
            shutil.copyfileobj(written, file)

    def notices(self) -> list[str]:
        """What the rows lack."""
        site, span = self.site, (self.first, self.last)
        days = History(site, *span)
        gone = pruned_days(site, "breakdowns", *span)
        found = [
            pruned_notice("breakdowns", gone, "Those days have no rows."),
            pruned_notice(
                "events",
                set(pruned_days(site, "events", *span)).difference(gone),
                "Their events have no properties.",
            ),
        ]
        if self.with_users:
            without_users = set(pruned_days(site, "users", *span)).difference(gone)
            found.append(pruned_notice("users", without_users, "Their rows have no user ids."))
        if old := days.without_dimension("mark"):
            found.append(
                f"Some visits of {days_label(old)} are from before Tallyboard kept each hit. "
                "Their rows have no visitor's mark, user or properties, their times are whole hours, their "
                "order is not known, and a repeated page has no name."
            )
        if imported := list(imported_totals(days)):
            found.append(imported_notice(imported, "An imported day has no rows."))
        if not days.days and not gone and not imported:
            found.append(f"The site {site.name} recorded nothing in {span_label(*span)}.")
        return [notice for notice in found if notice]
