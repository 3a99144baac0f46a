"""The names of logged events, and deleting one."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.models import DELETION
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize

from tallyboard.mounts import reverse_ours
from tallyboard.web.admin_pages import PagesAdmin, View
from visits.counters.sites import Site, site_names
from visits.events import EventLog
from visits.models import LoggedEvent
from visits.web.dependents import dependents


@admin.register(LoggedEvent)
class EventAdmin(PagesAdmin):
    paths = {"delete_name": "delete/"}

    def actions_by_name(self) -> dict[str, tuple[View, str]]:
        return {"delete_name": (self.delete_name, "delete_loggedevent")}

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        rows = []
        for log in map(EventLog, site_names()):
            names = log.names()
            for name, count in zip(names, log.counts([(name, (None, None)) for name in names]), strict=True):
                which = {"site": log.site.name, "name": name}
                delete_url = self.url("delete_name", **which)
                rows.append(
                    (log.site.name, name, count, reverse_ours("visits:events", query=which), delete_url)
                )
        may_delete = self.has_delete_permission(request)
        return self.page(request, "visits/admin/events.html", "Events", rows=rows, may_delete=may_delete)

    def delete_name(self, request: HttpRequest) -> HttpResponse:
        log, name = EventLog(Site.existing(request.GET.get("site")).name), request.GET.get("name", "")
        log.require_name(name)
        title = f"{name}, of the site {log.site.name}"
        if request.method != "POST":
            context = {"count": log.count(name), "dependents": dependents(log.site.name, "event", name)}
            return self.page(request, "visits/admin/delete_event.html", f"Delete {title}?", **context)
        with self.logging_a_failure(request, title):
            count = log.delete_name(name)
        self.report(request, DELETION, title, f"Deleted {count:,} event{pluralize(count)}.")
        return redirect(self.url("changelist"))
