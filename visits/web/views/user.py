"""The page of one user."""

from datetime import date
from functools import partial
from typing import Any

from django import forms
from django.http import HttpResponse

from tallyboard import accounts
from tallyboard.periods import Period
from tallyboard.web.suggestions import Suggesting, suggestions_response
from visits.counters.active_users import active_days
from visits.counters.users import find_user, numbers_by_id, with_accounts
from visits.events import EventLog
from visits.housekeeping import personal
from visits.limits import LONGEST_USER_ID
from visits.reports.fields import DayField
from visits.reports.pruned import pruned_days, pruned_notice
from visits.segments.files import last_moment_text
from visits.web.views.event_log import log_context
from visits.web.views.section_pages import render_page
from visits.web.views.viewer import VIEW_USERS, Viewer, site_page

_MONTHS = 12


class UserForm(forms.Form):
    id = forms.CharField(
        label="Id, username or e-mail address", max_length=LONGEST_USER_ID, required=False, strip=False
    )
    until = DayField(label="Calendar up to", required=False)


@site_page(VIEW_USERS)
def user(viewer: Viewer) -> HttpResponse:
    if "suggest" in viewer.request.GET:
        typed = "" if viewer.site.is_synthetic else viewer.request.GET["suggest"]
        return suggestions_response(accounts.suggestions(typed, partial(numbers_by_id, viewer.site)))
    form = UserForm(viewer.request.GET)
    form.fields["id"].widget = Suggesting(ask=viewer.url("user"))
    context: dict[str, Any] = {"form": form}
    if not form.is_valid():
        return render_page(viewer, "user", "user", context, 400)
    if wanted := form.cleaned_data["id"]:
        user_id = find_user(viewer.site, wanted)
        if user_id is None:
            form.add_error("id", "This site has not seen that user.")
            return render_page(viewer, "user", "user", context, 404)
        context |= _profile(viewer, user_id, form.cleaned_data["until"])
    return render_page(viewer, "user", "user", context)


def _profile(viewer: Viewer, user_id: str, until: date | None) -> dict[str, Any]:
    site = viewer.site
    days = active_days(site, user_id)
    active, latest = set(days), Period.containing(until or site.calendar.today(), "month")
    # Months before the user's first would only be empty.
    months = [latest.shifted(-back) for back in reversed(range(_MONTHS))]
    months = [month for month in months if days and month.last >= days[0]]
    pruned = pruned_days(site, "users", latest.shifted(1 - _MONTHS).first, latest.last)
    return {
        "gap": pruned_notice("users", pruned, "This user may have been active then too."),
        "member": next(with_accounts(site, [user_id])),
        "days": days,
        "months": [
            (
                month.label,
                range(site.calendar.weekdays.index(month.first.weekday())),
                [(day, day in active) for day in month.days],
            )
            for month in months
        ],
        "segments": [
            (name, viewer.url("segment", name=name), last_moment_text(expires, site.calendar))
            for name, expires in personal.segments_of(site, user_id).items()
        ],
        "campaigns": [
            (name, viewer.url("campaign", name=name), delivery)
            for name, delivery in personal.campaigns_of(site, user_id).items()
        ],
        **log_context(viewer, EventLog(site.name), user_id=user_id),
    }
