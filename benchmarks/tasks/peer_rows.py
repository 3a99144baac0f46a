"""Writes the rows of the written days as CSV files, for a peer that has tables."""

import csv
from collections.abc import Iterator
from typing import Any

from more_itertools import peekable

from benchmarks.stocked_days import WRITTEN_DAYS
from benchmarks.tasks.stocking import visits_with_purchases
from tallyboard.conf import get_config
from visits.counters.sites import Site
from visits.dimensions import DIMENSIONS
from visits.hits import Hit

_AT_ENTRY = [one for one in DIMENSIONS if one.scope == "entry"]
_GATHERED = [one for one in DIMENSIONS if one.scope == "hit"]


def write_rows(count: int) -> None:
    site = Site.open()
    for day in range(WRITTEN_DAYS):
        made = visits_with_purchases(site, day, count)
        for table, rows_of in (("visits", _visit_rows), ("hits", _hit_rows)):
            rows = peekable(
                {**_shared(day, number, hits[0]), **row}
                for number, hits in enumerate(made)
                for row in rows_of(hits)
            )
            with (get_config().data_dir / f"{table}-{day}.csv").open("w", newline="") as file:
                writer = csv.DictWriter(file, list(rows.peek()))
                writer.writeheader()
                writer.writerows(rows)


def _shared(day: int, number: int, first: Hit) -> dict[str, Any]:
    who = {"visitor": first.user or f"{day} {number}", "user": int(first.user) + 1 if first.user else 0}
    return {
        "written": day,
        "visit": number,
        **who,
        "source": first.origin.source,
        "device": first.software.device,
    }


def _visit_rows(hits: list[Hit]) -> Iterator[dict[str, Any]]:
    first, pages = hits[0], [hit.page for hit in hits if not hit.event]
    yield {
        "time": int(first.time),
        "pageviews": len(pages),
        "bounced": int(len(hits) == 1),
        "seconds": (round(1000 * hits[-1].time) - round(1000 * first.time)) // 1000,
        **{one.name: one.read(first) for one in _AT_ENTRY},
        "exit_page": pages[-1],
    }


def _hit_rows(hits: list[Hit]) -> Iterator[dict[str, Any]]:
    seen = set()
    for hit in hits:
        yield {
            "time": int(hit.time),
            **{one.name: one.read(hit) for one in _GATHERED},
            "is_first": int((hit.page, hit.event) not in seen),
        }
        seen.add((hit.page, hit.event))
