"""The Storage and Health pages."""

from collections import defaultdict
from typing import Any

from django.contrib import admin
from django.contrib.admin.models import CHANGE
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from tallyboard import data_loss, health, memory_use
from tallyboard.models import Health, Storage
from tallyboard.web.admin_pages import PagesAdmin, View


@admin.register(Storage)
class StorageAdmin(PagesAdmin):
    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return self.page(request, "tallyboard/admin/storage.html", "Storage", storage=memory_use.measure())


@admin.register(Health)
class HealthAdmin(PagesAdmin):
    def actions_by_name(self) -> dict[str, tuple[View, str]]:
        return {"dismiss": (self.dismiss, "change_health")}

    def dismiss(self, request: HttpRequest) -> HttpResponse:
        if request.method == "POST" and data_loss.watch().delete()[0]:
            self.report(
                request, CHANGE, health.VANISHED, "Dismissed the warning. It returns if data vanishes again."
            )
        return redirect(self.url("changelist"))

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        findings, sections = health.findings(), defaultdict(list)
        for finding in findings:
            sections[finding.section].append(finding)
        warnings = dict.fromkeys(finding.warning for finding in findings if finding.warning)
        template = "tallyboard/admin/health.html"
        has_vanished = any(finding.name == health.VANISHED for finding in findings)
        dismiss_url = has_vanished and self.may(request, "change_health") and self.url("dismiss")
        return self.page(
            request, template, "Health", sections=dict(sections), warnings=warnings, dismiss_url=dismiss_url
        )
