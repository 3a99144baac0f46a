"""The work that the dashboard's benchmark times. It stands apart so that a fresh process can do it too."""

import json
import time
from typing import Any

from django.http import QueryDict

from benchmarks.harness import peak_memory
from benchmarks.stocked_days import FIRST
from tallyboard.periods import DAY
from visits.counters.sites import Site
from visits.dimensions import LABELS
from visits.reports.breakdowns import breakdowns
from visits.reports.overview import TOP_ROWS, build_report
from visits.reports.query_form import parse_query
from visits.reports.server_tables import SERVER_TABLES
from visits.reports.tables import build_table
from visits.reports.traffic import Traffic

IN_PANELS = ("source", "page", "country", "browser", "event")  # The lists that the overview opens with.


def overview(site: str, days: int, filters: str, is_whole: bool = False) -> dict[str, list[list[Any]]]:
    """Totals, days, the heat map and every list. A whole one has visitors and users in each list's rows."""
    parameters = QueryDict(f"from={FIRST}&to={FIRST + DAY * (days - 1)}&compare=none&{filters}")
    traffic = Traffic(parse_query(Site.open(site), parameters))
    for name in SERVER_TABLES:
        build_table(traffic, name, limit=TOP_ROWS)
    report = build_report(traffic, LABELS if is_whole else ())
    lists = report.breakdowns or breakdowns(traffic, LABELS, TOP_ROWS, with_people=False)
    if not is_whole:
        shown = {name: [row.value for row in lists[name]] for name in IN_PANELS}
        for name, people in traffic.lists.people_by_value(shown, with_users=False).items():
            for row, one in zip(lists[name], people, strict=True):
                row.visitors = one.visitors
    answers = {
        name: [[row.value, row.visits, row.visitors, row.users] for row in rows]
        for name, rows in lists.items()
    }
    return {**answers, "totals": [[report.visits, report.pageviews, report.visitors, report.users]]}


def print_cost(site: str, days: int, filters: str) -> None:
    """NumPy is not yet imported, and neither Redis nor SQL is connected."""
    memory, began = peak_memory(), time.perf_counter()
    overview(site, days, filters)
    print(json.dumps({"seconds": time.perf_counter() - began, "memory": peak_memory() - memory}))
