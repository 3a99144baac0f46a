"""The range, comparison and filter controls, which the overview and the tables share."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect

from tallyboard.templatetags.tallyboard import UNKNOWN
from visits.dimensions import GATHERED
from visits.models import SavedFilter
from visits.reports.breakdowns import PAGE_GROUP
from visits.reports.conditions import as_goal
from visits.reports.filters import SAVED, Filter, as_parameters, describe_filters, read_filters
from visits.reports.labels import money_label, span_label
from visits.reports.query import Query
from visits.reports.query_form import (
    ATTRIBUTIONS,
    COMPARISONS,
    DEFAULT_PRESET,
    PRESETS,
    QueryForm,
)
from visits.reports.traffic import Traffic
from visits.web.views.builder_links import builder_url, filtered_part
from visits.web.views.filter_form import FilterForm
from visits.web.views.parameters import applied, ignored_notices, range_and_filters
from visits.web.views.saved_filters import SAVED_AS, pages_named
from visits.web.views.viewer import Viewer

_RANGE = ("period", "from", "to", "interval")
_MOST_GOALS = 15


class Controls:
    """The page's state is its URL, so each control is a link to that URL with one thing changed."""

    def __init__(self, viewer: Viewer, page: str, *args: str) -> None:
        self.viewer, self._page, self._args = viewer, page, args
        given = applied(page, viewer.request.GET)
        self.form = QueryForm(viewer.site, given, "period", viewer.clearance)
        self.filter_form = FilterForm(viewer, given)
        passing = {"p", "cursor", "then", *FilterForm.base_fields}
        self._state: dict[str, Any] = {name: values for name, values in given.lists() if name not in passing}

    def link(self, changes: dict[str, Any], page: str = "", *args: str) -> str:
        """A change to None removes the parameter."""
        state = {**self._state, **dict.fromkeys(("search", "sort", "order") if page else ()), **changes}
        kept = {name: value for name, value in state.items() if value is not None}
        return self.viewer.url(page or self._page, *(args if page else self._args), **kept)

    def csv_link(self, table: str, **changes: str) -> str:
        """A file is compared only if its address says so."""
        changes["compare"] = self.form.query.compare or ""
        return self.link({name: value or None for name, value in changes.items()}, "table-csv", table)

    def range_link(self, **changes: Any) -> str:
        return self.link(dict.fromkeys(_RANGE) | changes)

    def filter_link(self, dimension: str, value: str) -> str:
        return self.link(self.narrowed(dimension, value), "overview")

    def narrowed(self, dimension: str, value: str) -> dict[str, str]:
        """Return the parameter that keeps, of the selected visits, just those that have the value."""
        if dimension not in (*GATHERED, PAGE_GROUP):
            return {dimension: value}  # A visit has only one, so it takes the place of any others.
        taken = {name for name, values in self._state.items() if any(values) and value not in values}
        if dimension == "event" and any(one.property_name for one in self.form.query.filters):
            # The plain parameter also says which events a property is asked of, and that must not change.
            taken |= set() if self._state.get("event") == [value] else {"event"}
        return {Filter(dimension, (value,)).apart_from(taken).parameter: value}

    def added_filter(self) -> HttpResponse | None:
        """If the filter form was sent, a redirect to the plain URL of its result."""
        if not self.filter_form.is_valid():
            return None
        new = self.filter_form.result()
        earlier = [] if self.filter_form.cleaned_data["test"] == "is" else self._state.get(new.parameter, [])
        return redirect(self.link({new.parameter: [*earlier, *new.values]}))

    def filter_state(self) -> dict[str, list[str]]:
        return range_and_filters(applied(self._page, self.viewer.request.GET))

    def flow_link(self, stop: str) -> str:
        suspected = {"include_suspected": "1"} if self.form.query.with_suspected else {}
        return self.viewer.url("flow", path=as_goal(stop), **self.filter_state(), **suspected)

    def goal_context(self, traffic: Traffic) -> dict[str, Any]:
        """For visits/goal_menu.html and visits/goal.html."""
        query, events = traffic.query, Counter(traffic.counts("event")).most_common(_MOST_GOALS)
        goal = traffic.goal and traffic.goal.totals()
        revenue = goal.revenue if goal and not self.viewer.share_token else {}
        return {
            "goal": goal,
            "revenue": [UNKNOWN]
            if revenue is None
            else [money_label(revenue[one], one) for one in sorted(revenue)],
            "goals": [(name, self.link({"goal": name, "sort": None, "order": None})) for name, _ in events],
            "no_goal": self.link(dict.fromkeys(["goal", "attribution", "sort", "order"])),
            "kept_by_goal": self.hidden_fields("goal", "sort", "order"),
            "attributions": [
                (label, self.link({"attribution": name}), name == query.attribution)
                for name, label in ATTRIBUTIONS.items()
            ],
        }

    def context(self) -> dict[str, Any]:
        shared = {
            "form": self.form,
            "filter_form": self.filter_form,
            "presets": [(label, self.range_link(period=name)) for name, label in PRESETS.items()],
            "kept_by_range": self.hidden_fields(*_RANGE),
            "kept_by_filter": self.hidden_fields(),
            "ignored": ignored_notices(self._page, self.viewer.request.GET),
            "start_over": self.viewer.url("overview"),
        }
        if not self.form.is_valid():
            return {**shared, "range_name": "Range"}
        query, given = self.form.query, self.form.cleaned_data
        is_custom = given["from"] or given["to"]
        self.form.data = {"from": query.first, "to": query.last}
        self.filter_form.suggest_from(self.viewer.url("overview", **self.form.data))
        saved = [] if self.viewer.share_token else SavedFilter.of_site(self.viewer.site.name)
        return {
            **shared,
            "query": query,
            "range_name": range_label(query) if is_custom else PRESETS[given["period"] or DEFAULT_PRESET],
            "comparison_name": COMPARISONS[query.compare or "none"],
            "comparisons": [(label, self.link({"compare": name})) for name, label in COMPARISONS.items()],
            "chips": list(self._chips()),
            "saved_filters": [(one.name, self.link({SAVED: one.name})) for one in saved],
            "saving": [*self.ways_to_save(query), *self._as_audience(query)],
        }

    def _chips(self) -> Iterator[tuple[str, str, str]]:
        """Each filter in words, and the link that removes it."""
        site, names = self.viewer.site.name, list(filter(None, self._state.get(SAVED, [])))
        for name in names:
            words = describe_filters(read_filters(site, as_parameters(f"{SAVED}={name}")))
            yield f"{name}:", words, self.link({SAVED: [other for other in names if other != name] or None})
        own = applied(self._page, self.viewer.request.GET)
        own.pop(SAVED, None)
        yield from ((*one.in_words(), self.link({one.parameter: None})) for one in read_filters(site, own))

    def ways_to_save(self, query: Query) -> list[tuple[str, str]]:
        ways = {"filter": bool(query.filters), "page group": bool(pages_named(query.filters))}
        return [
            (f"Save as a {noun}", self.viewer.url(SAVED_AS[noun].page, **self.filter_state()))
            for noun, is_possible in ways.items()
            if is_possible and self.viewer.may(*SAVED_AS[noun].permissions)
        ]

    def _as_audience(self, query: Query) -> list[tuple[str, str]]:
        if self.viewer.share_token or not query.filters:
            return []
        part = filtered_part("active", query, self.viewer.request.GET)
        return [("Open as an audience", builder_url(self.viewer, part))]

    def hidden_fields(self, *without: str) -> list[tuple[str, str]]:
        """What a GET form must carry so that sending it changes nothing else."""
        site = [] if self.viewer.share_token else [("site", self.viewer.site.name)]
        return site + [
            (name, one) for name, values in self._state.items() if name not in without for one in values
        ]


def range_label(query: Query) -> str:
    return span_label(query.first, query.last)
