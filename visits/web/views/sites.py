"""The front page: all of someone's sites, each with a small chart."""

import time
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from tallyboard.errors import TallyboardError
from tallyboard.periods import DAY, each_day
from visits.counters.sites import Site
from visits.history.imported_days import imported_span
from visits.queries.live import count_online
from visits.reports.changes import change_between
from visits.reports.comparison import days_before_recording
from visits.reports.query import Query
from visits.reports.traffic import Traffic
from visits.web.views.viewer import Viewer, site_page, visible_sites

DAYS, SITES_A_PAGE = 28, 24  # Whole weeks, so that the change is not one of weekdays.


@site_page()
def sites(viewer: Viewer) -> HttpResponse:
    request = viewer.request
    if len(names := visible_sites(request)) == 1:
        return redirect(viewer.url("overview"))
    search = request.GET.get("q", "").strip()
    matching = [name for name in names if search.casefold() in name.casefold()]
    page = Paginator(matching, SITES_A_PAGE).get_page(request.GET.get("p"))
    context = {
        "page": page,
        "search": search,
        "has_search": search or len(names) > SITES_A_PAGE,
        "days": DAYS,
        "cards": [{"name": name, "url": viewer.url("overview", site=name), **_card(name)} for name in page],
    }
    return render(request, "visits/sites.html", context)


def _card(name: str) -> dict[str, Any]:
    """A site that cannot be read does not hide the others."""
    try:
        site, now = Site.open(name), time.time()
        today = site.calendar.day_of(now)
        query = Query(site, today - DAY * DAYS, today - DAY, now)
        days, earlier = (_visits_by_day(one) for one in (query, query.earlier()))
        return {
            "is_synthetic": site.is_synthetic,
            "is_new": not (any(days) or site.has_data() or imported_span(site)),
            "online": count_online(site),
            "visits": sum(days),
            "change": change_between(
                sum(days), None if days_before_recording(query.earlier()) else sum(earlier)
            ),
            "line": _line(days),
            "last_x": DAYS - 1,
        }
    except TallyboardError as error:
        return {"problem": str(error)}


def _visits_by_day(query: Query) -> list[int]:
    figures = Traffic(query).figures([[(day, None)] for day in each_day(query.first, query.last)])
    return [one.visits or 0 for one in figures]


def _line(values: list[int]) -> str:
    """The points of an SVG that is 100 high."""
    top = max(values) or 1
    return " ".join(f"{at},{99 - 96 * value / top:.1f}" for at, value in enumerate(values))
