"""The weekly or monthly e-mail: the figures, their change, and what moved most."""

from collections.abc import Callable
from heapq import nlargest
from math import sqrt
from typing import Any, NamedTuple

from django.template.loader import render_to_string

from tallyboard.periods import Period
from tallyboard.templatetags.tallyboard import duration, number, percent
from visits.counters.sites import Site
from visits.dimensions import LABELS
from visits.notes import notes_between
from visits.notifications.messages import Message, dashboard_url, site_label
from visits.queries.matching import row_key
from visits.reports.breakdowns import breakdowns
from visits.reports.changes import change_of
from visits.reports.labels import span_label, value_label
from visits.reports.overview import build_report
from visits.reports.query import Query
from visits.reports.results import Report, Row
from visits.reports.traffic import Traffic

_FIGURES: dict[str, tuple[str, Callable[[Any], str]]] = {
    "visitors": ("Visitors", number),
    "users": ("Users", number),
    "visits": ("Visits", number),
    "pageviews": ("Pageviews", number),
    "bounce_rate": ("Bounce rate", percent),
    "visit_seconds": ("Visit length", duration),
}
_TOP_LISTS = {"source": "Top sources", "page": "Top pages", "event": "Goals"}
_WATCHED = ("source", "page", "utm_campaign", "country", "event")
_ROWS, _MOVERS_OF_A_LIST, _MOST_NOTES = 5, 2, 10
_DEVIATIONS = 3  # Less than this many is what chance does to some row of a long list every week.


class Line(NamedTuple):
    label: str
    value: str
    change: str = ""
    verdict: str = ""  # "good", "bad" or neither.


def report_mail(site: Site, period: Period, now: float) -> Message:
    query = Query(site, period.first, period.last, now, compare="period")
    traffic = Traffic(query)
    report, lists = build_report(traffic, dimensions=()), breakdowns(traffic, _WATCHED, with_people=False)
    span = period.label if period.unit == "month" else span_label(period.first, period.last)
    has_earlier = bool(report.comparison and report.comparison.previous.visits)
    figures = {name: _figure(report, name) for name in _FIGURES if name != "users" or report.users}
    sections = {
        "": list(figures.values()),
        "What moved most, in visits": _movers(traffic, lists) if has_earlier else [],
        **{
            title: [Line(value_label(name, row.value), number(row.visits)) for row in lists[name][:_ROWS]]
            for name, title in _TOP_LISTS.items()
        },
    }
    notes = list(notes_between(site, period.first, period.last).reverse()[:_MOST_NOTES])[::-1]
    context = {
        "site": site_label(site),
        "span": span,
        "unit": period.unit,
        "has_earlier": has_earlier,
        "is_empty": not report.visits,
        "sections": [(title, lines) for title, lines in sections.items() if lines],
        "notes": [
            (Period(site.calendar.day_of(note.when.timestamp()), "day").label, note.text) for note in notes
        ],
        "notices": report.notices,
        "url": dashboard_url(site, **{"from": period.first, "to": period.last}),
    }
    visits = figures["visits"]
    subject = f"{site_label(site)}, {span}: {visits.value} visits" + f" ({visits.change})" * bool(
        visits.change
    )
    return Message(
        subject, *(render_to_string(f"visits/mail/report.{kind}", context) for kind in ("txt", "html"))
    )


def _figure(report: Report, name: str) -> Line:
    label, spell = _FIGURES[name]
    return Line(label, spell(getattr(report, name)), *change_of(report.comparison, name))


def _movers(traffic: Traffic, lists: dict[str, list[Row]]) -> list[Line]:
    moves, earlier = [], traffic.earlier
    for name, earlier_rows in breakdowns(earlier, _WATCHED, with_people=False).items():
        if not (_has_whole_list(traffic, name) and _has_whole_list(earlier, name)):
            continue
        spelt = {row_key(name, row.value): row.value for row in (*earlier_rows, *lists[name])}
        now, before = (
            {row_key(name, row.value): row.visits for row in rows} for rows in (lists[name], earlier_rows)
        )
        pairs = ((value, now.get(key, 0), before.get(key, 0)) for key, value in spelt.items())
        beyond_chance = [
            (abs(new - old), name, value, new, old)
            for value, new, old in pairs
            if abs(new - old) > _DEVIATIONS * sqrt(new + old)
        ]
        moves += nlargest(_MOVERS_OF_A_LIST, beyond_chance)
    return [
        Line(
            f"{LABELS[name]}: {value_label(name, value)}",
            number(new),
            f"{'↑' if new > old else '↓'} {size:,}",
            "good" if new > old else "bad",
        )
        for size, name, value, new, old in nlargest(_ROWS, moves)
    ]


def _has_whole_list(traffic: Traffic, name: str) -> bool:
    """Or a row would seem to have moved only because some days lack its list."""
    gaps = traffic.history.without_dimension(name), traffic.imported.without_list(name)
    return not (traffic.days_without("breakdowns") or any(gaps))
