"""The tables of what only the server sees: missing pages, errors, response times and what was left out."""

from collections.abc import Callable
from typing import Any

from visits import hits, response_times
from visits.queries.requests import Tallies, has_times, tallies
from visits.reports.comparison import ComparedRange
from visits.reports.traffic import Traffic

Rows = list[list[Any]]


def _missing(table: Tallies) -> Rows:
    return [
        [path, links.total(), ", ".join([link for link, _ in links.most_common(4) if link][:3])]
        for path, links in table.items()
    ]


def _errors(table: Tallies) -> Rows:
    return [[route, statuses.total(), ", ".join(sorted(statuses))] for route, statuses in table.items()]


def _slowest(table: Tallies) -> Rows:
    rows = []
    for route, counts in table.items():
        if histogram := {bucket: count for bucket, count in counts.items() if bucket.isdigit()}:
            rows.append(
                [
                    route,
                    response_times.quantile_ms(histogram, 0.95),
                    response_times.quantile_ms(histogram, 0.5),
                    counts.total(),
                ]
            )
    return rows


def _left_out(table: Tallies) -> Rows:
    return [
        [name or reason, count, reason] for reason, names in table.items() for name, count in names.items()
    ]


# These count requests, which belong to no visit, so no filter applies.
# Each has its stored tallies, its columns, and how to make its rows. They are ranked by the second column.
SERVER_TABLES: dict[str, tuple[str, list[str], Callable[[Tallies], Rows]]] = {
    "missing": (hits.MISSING, ["page", "requests", "linked_from"], _missing),
    "errors": (hits.ERRORS, ["route", "errors", "statuses"], _errors),
    "slowest": (hits.TIMING, ["route", "p95_ms", "median_ms", "requests"], _slowest),
    "left_out": (hits.LEFT_OUT, ["name", "requests", "reason"], _left_out),
}


def server_rows(traffic: Traffic, name: str, end: float | None = None) -> Rows:
    stored_as, _, make_rows = SERVER_TABLES[name]
    return sorted(
        make_rows(tallies(traffic.history, stored_as, traffic.query.with_suspected, end)),
        key=lambda row: (-row[1], row[0]),
    )


def compared_rows(like: ComparedRange, name: str) -> Rows | None:
    """Return the rows of the like part of the compared range, or None if that is not known."""
    earlier = like.traffic
    if not like.knows() or like.left_out:
        return None
    if like.is_cut and not has_times(earlier.history, SERVER_TABLES[name][0], earlier.query.last):
        return None
    return server_rows(earlier, name, like.end)
