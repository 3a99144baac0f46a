"""Saved audiences, funnels, segments and campaigns."""

import re
from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from tallyboard.did_you_mean import no_such, some_of
from tallyboard.errors import InvalidInput, NotFound
from visits.audience_rules import FIRST_IS_NEEDED, AudienceRule
from visits.campaigns import Campaign
from visits.counters.sites import Site, site_names
from visits.counters.user_lists import UserList
from visits.events import EventLog
from visits.funnels.funnel import MAX_WINDOW, WINDOW_UNITS, Funnel, valid_split, window_text
from visits.funnels.steps import valid_step
from visits.models import SavedAudience, SavedCampaign, SavedFunnel, SavedSegment
from visits.segments import Segment
from visits.web.admin.saved import DefinitionForm, SavedAdmin
from visits.web.campaign_form import CampaignForm


class _AudienceForm(DefinitionForm):
    def check(self) -> None:
        with self.checking("parts"):
            rule = AudienceRule.parse(Site.open(self.given("site")), self.given("parts"))
            if rule.parts[0].join == "minus":
                raise InvalidInput(FIRST_IS_NEEDED)
            rule.audiences(self.given("name"))
        self.ask_if_used("audience", "parts")


@admin.register(SavedAudience)
class AudienceAdmin(SavedAdmin):
    form = _AudienceForm
    list_display = ["name", "site", "description"]
    noun, page_name, page_parameter = "audience", "audience", "saved"


class _WindowField(forms.DurationField):
    """Django's own takes `7` for seven seconds."""

    def prepare_value(self, value: Any) -> Any:
        return window_text(value) if isinstance(value, timedelta) else value

    def to_python(self, value: Any) -> timedelta | None:
        if isinstance(value, timedelta) or not value or str(value).count(":") == 2:
            return super().to_python(value)
        if match := re.fullmatch(r"\s*([0-9]{1,8})\s*([a-z]+)\s*", value.lower()):
            for unit, seconds in WINDOW_UNITS.items():
                if unit.startswith(match[2]) or match[2] == f"{unit[:3]}s":
                    return timedelta(seconds=int(match[1]) * seconds)
        raise forms.ValidationError("Give a number and its unit, such as 7 days, 12 hours or 30 minutes.")


class _FunnelForm(DefinitionForm):
    window = _WindowField(
        initial=timedelta(days=7), help_text="From the first step to the last, such as 7 days."
    )

    def check(self) -> None:
        if self.given("window") <= timedelta() or self.given("window") > MAX_WINDOW:
            self.add_error("window", f"A window is longer than nothing, and at most {MAX_WINDOW.days} days.")
            return
        with self.checking("split"):
            valid_split(self.given("split"))
        with self.checking("steps"):
            funnel = Funnel(
                self.given("steps"), self.given("window"), self.given("by"), site=self.given("site")
            )
            # Before a site's first event there is nothing to check against. The funnel's page then says so.
            names = EventLog(funnel.site).names()
            for step in funnel.unknown_events() if names else ():
                if step not in self.instance.events:
                    raise NotFound(f"{no_such('event', step, names)} The events are {some_of(names)}.")
        self.ask_if_used("funnel", "steps", "window", "by")


@admin.register(SavedFunnel)
class FunnelAdmin(SavedAdmin):
    form = _FunnelForm
    list_display = ["name", "site", "path", "window", "by"]
    noun, page_name = "funnel", "funnels"

    @admin.display(description="Steps")
    def path(self, obj: SavedFunnel) -> str:
        return " → ".join(str(valid_step(step)) if isinstance(step, dict) else step for step in obj.steps)


class _NamedAdmin(SavedAdmin):
    """For rows that describe something in Redis. Deleting the row deletes that too."""

    in_redis: type[UserList]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if self.has_view_or_change_permission(request):
            # Code makes these without SQL, so they get their rows here.
            listed = set(self.model.objects.values_list("site", "name"))
            made = [(site, one.name) for site in site_names() for one in self.in_redis.all(site)]
            missing = [self.model(site=site, name=name) for site, name in made if (site, name) not in listed]
            self.model.objects.bulk_create(missing, ignore_conflicts=True)
        return super().changelist_view(request, extra_context)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.save()
        self.in_redis(obj.name, site=obj.site).create()

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        named = self.in_redis(obj.name, site=obj.site)
        obj.delete()
        named.delete()

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet) -> None:
        for obj in queryset:
            self.delete_model(request, obj)


@admin.register(SavedSegment)
class SegmentAdmin(_NamedAdmin):
    list_display = ["name", "site", "description", "members"]
    noun, page_name, in_redis = "segment", "segment", Segment

    def members(self, obj: SavedSegment) -> str:
        return f"{len(Segment(obj.name, site=obj.site)):,}"

    def loss(self, obj: SavedSegment) -> str:
        return f"its {self.members(obj)} member(s). If they had opted out of mail, they may get it again."


@admin.register(SavedCampaign)
class CampaignAdmin(_NamedAdmin):
    form = CampaignForm
    list_display = ["name", "site", "audience", "deliveries"]
    list_select_related = ["audience"]
    noun, page_name, in_redis = "campaign", "campaign", Campaign

    def deliveries(self, obj: SavedCampaign) -> str:
        counts = Campaign(obj.name, site=obj.site).counts()
        return ", ".join(f"{count:,} {state}" for state, count in counts.items() if count) or "none"

    def loss(self, obj: SavedCampaign) -> str:
        return f"its ledger ({self.deliveries(obj)}). Those users could then get it again."
