from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.models import CHANGE, DELETION
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from tallyboard.errors import InvalidInput, NotFound
from tallyboard.web.admin_pages import PagesAdmin, View, is_confirmed
from visits.counters.sites import Site, policy_of, site_names
from visits.housekeeping import deletion
from visits.housekeeping.day_list import describe_days, merge_hours
from visits.housekeeping.days import delete_days
from visits.models import RecordedDay
from visits.reports.fields import RangeForm, parse_day

_DAYS_A_PAGE = 31
_KINDS = {
    "hours": "Visitors by hour",
    "breakdowns": "Breakdowns and filters",
    "users": "Which users came",
    "events": "The event log",
    "days": "Days, with their totals",
}


@admin.register(RecordedDay)
class RecordedDayAdmin(PagesAdmin):
    def actions_by_name(self) -> dict[str, tuple[View, str]]:
        return {
            "merge": (self.merge, "change_recordedday"),
            "delete_days": (self.delete_days, "delete_recordedday"),
            "delete_site": (self.delete_site, "delete_site"),
        }

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        site = _site(request)
        page = Paginator(site.recorded_days()[::-1], _DAYS_A_PAGE).get_page(request.GET.get("p"))
        context = {
            "site": site,
            "sites": site_names(),
            "page": page,
            "rows": list(describe_days(site, page)),
            "retention": {
                _KINDS[kind]: f"{days:,} days" if days else "Kept" for kind, days in policy_of(site)
            },
            "form": RangeForm(),
        }
        return self.page(request, "visits/admin/days.html", "Recorded days", **context)

    def merge(self, request: HttpRequest) -> HttpResponse:
        site = _site(request)
        if request.method == "POST":
            day = parse_day(request.GET.get("day", ""))
            if not site.recorded_days(day, day):
                raise NotFound(f"Nothing was recorded on {day}.")
            visitors = merge_hours(site, day)
            outcome = f"The hours of {day} are merged: about {visitors:,} visitors."
            self.report(request, CHANGE, f"{day} of {site.name}", outcome)
        return self._back(site)

    def delete_days(self, request: HttpRequest) -> HttpResponse:
        site, form = _site(request), RangeForm(request.GET)
        if form.is_valid() and not site.recorded_days(*form.cleaned_data.values()):
            form.add_error("first", f"{site.name} has no recorded day in this range, so nothing was deleted.")
        if not form.is_valid():
            title = f"Delete days of {site.name}"
            return self.page(request, "visits/admin/refused_range.html", title, form=form, site=site)
        first, last = form.cleaned_data["first"], form.cleaned_data["last"]
        what = f"{first} of {site.name}" if first == last else f"{first} to {last} of {site.name}"
        counts = deletion.preview_days(site, first, last)
        work = partial(delete_days, site, first, last)
        return self._delete(request, "delete_days", what, counts, work) or self._back(site)

    def delete_site(self, request: HttpRequest) -> HttpResponse:
        if not request.GET.get("site"):
            raise InvalidInput("Say which site to delete.")
        site = _site(request)
        counts, work = deletion.preview_site(site), partial(deletion.delete_site, site)
        page = self._delete(request, "delete_site", f"the site {site.name}", counts, work)
        return page or redirect(self.url("changelist"))

    def _delete(
        self, request: HttpRequest, name: str, what: str, counts: dict[str, int], work: Callable[[], object]
    ) -> HttpResponse | None:
        """The page that asks, or None once the answer was yes and the work is done."""
        preview = {label: f"{count:,}" for label, count in counts.items() if count}
        if not is_confirmed(request):
            return self.page(request, f"visits/admin/{name}.html", f"Delete {what}?", preview=preview)
        subject = what[0].upper() + what[1:]
        with self.logging_a_failure(request, subject):
            work()
        if preview:
            summary = " ".join(f"{label}: {count}." for label, count in preview.items())
            self.report(request, DELETION, subject, f"Deleted {what}. {summary}")
        else:
            self.message_user(request, f"{subject} held no data.", messages.WARNING)
        return None

    def _back(self, site: Site) -> HttpResponse:
        return redirect(self.url("changelist", site=site.name))


def _site(request: HttpRequest) -> Site:
    return Site.existing(request.GET.get("site"))
