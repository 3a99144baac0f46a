"""E-mail reports, alerts, and the record of what they sent."""

import time
from typing import Any
from urllib.parse import urlsplit

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import URLPattern

from tallyboard.web.admin_tools import RedisAdmin
from visits.counters.sites import Site
from visits.models import Alert, MailReport, Notification
from visits.models.notifications import addresses_in
from visits.notifications import delivery, schedule
from visits.notifications.alert_message import trial_messages
from visits.notifications.anomalies import FEWEST_WEEKS, KINDS, Judge, hours_between
from visits.notifications.report_message import report_mail
from visits.notifications.webhook import valid_webhook
from visits.web.saved_forms import SavedForm

_SECONDS_FOR_A_TRIAL = 15


class SubscriptionForm(SavedForm):
    def clean_recipients(self) -> str:
        return "\n".join(addresses_in(self.cleaned_data["recipients"]))

    def refuse_twice(self, others: QuerySet[Any]) -> None:
        """Each row sends by itself, so an address in two would get everything twice."""
        mine = {address.casefold() for address in addresses_in(self.given("recipients"))}
        for other in others.filter(site=self.given("site")).exclude(pk=self.instance.pk):
            if both := mine.intersection(address.casefold() for address in addresses_in(other.recipients)):
                self.add_error("recipients", f"{min(both)} gets this already, and would get it twice.")
                return


class ReportForm(SubscriptionForm):
    def check(self) -> None:
        self.refuse_twice(MailReport.objects.filter(unit=self.given("unit")))


class AlertForm(SubscriptionForm):
    def check(self) -> None:
        if "webhook" in self.fields and self.given("webhook"):
            with self.checking("webhook"):
                valid_webhook(self.given("webhook"))
        if not (self.given("recipients") or self.given("webhook")):
            self.add_error(
                "recipients", "Give an address" + ", or a webhook" * ("webhook" in self.fields) + "."
            )
        if not (kinds := [kind for kind in KINDS if self.given(kind)]):
            self.add_error("spike", "Tick at least one.")
        for kind in kinds:
            if not self.errors:
                self.refuse_twice(Alert.objects.filter(**{kind: True}))

    def refuse_twice(self, others: QuerySet[Any]) -> None:
        super().refuse_twice(others)
        same = others.filter(site=self.given("site"), webhook=self.given("webhook"))
        if self.given("webhook") and same.exclude(pk=self.instance.pk).exists():
            self.add_error(None, "Another alert of this site has this webhook, so it would be called twice.")


class _SubscriptionAdmin(RedisAdmin):
    list_filter = ["site"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        # Or whoever may edit the row could turn a webhook to another site.
        return ["site"] if obj else []

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        # Not what a worker may have just moved forward, or it would send the same again.
        obj.save(update_fields=form.changed_data if change else None)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        return [f"{obj}, with the record of what it sent" for obj in objs], {}, set(), []

    @admin.display(description="To")
    def to(self, subscription: Alert | MailReport) -> str:
        return ", ".join(
            [
                *addresses_in(subscription.recipients),
                *["a webhook"] * bool(getattr(subscription, "webhook", "")),
            ]
        )

    @admin.display(description="Last message")
    def last(self, subscription: Alert | MailReport) -> str:
        latest = subscription.notification_set.first()
        return (
            f"{latest.get_state_display()}, {latest.made_at:%Y-%m-%d}. {latest.reason}"
            if latest
            else "None yet"
        )

    def send_now(self, request: HttpRequest, waiting: list[Notification]) -> None:
        Notification.objects.bulk_create(waiting)
        delivery.send(waiting, _SECONDS_FOR_A_TRIAL)
        for one in waiting:
            to = one.address or "the webhook"
            if one.state == Notification.State.SENT:
                self.message_user(request, f"Sent “{one.subject}” to {to}.")
            else:
                self.message_user(
                    request, f"The message to {to} is {one.state}. {one.reason}", messages.WARNING
                )


@admin.register(MailReport)
class MailReportAdmin(_SubscriptionAdmin):
    form = ReportForm
    fields = ["site", "unit", "recipients"]
    list_display = ["__str__", "to", "next", "last"]
    actions = ["send_latest"]

    @admin.display(description="Next")
    def next(self, report: Any) -> str:
        site = Site.open(report.site)
        period = schedule.last_period(site, report.unit, time.time())
        if schedule.due_at(site, period) > report.covered_until:
            return "Now"
        return f"{schedule.due_at(site, period.shifted(1)):%Y-%m-%d %H:%M %Z}"

    @admin.action(description="Send the latest of the selected reports now", permissions=["change"])
    def send_latest(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        for report in queryset:
            site = Site.open(report.site)
            period = site.calendar.period_of(site.calendar.today(), report.unit).shifted(-1)
            self.send_now(request, schedule.addressed(report, report_mail(site, period, time.time())))


@admin.register(Alert)
class AlertAdmin(_SubscriptionAdmin):
    form = AlertForm
    list_display = ["__str__", "to", "watching", "last"]
    actions = ["send_test"]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        """A webhook makes this server call any address that it can reach, and holds a secret."""
        webhook = "webhook" if getattr(request.user, "is_superuser", False) else "webhook_host"
        return [(None, {"fields": ["site", "recipients", webhook]}), ("Tell of", {"fields": list(KINDS)})]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return [*super().get_readonly_fields(request, obj), "webhook_host"]

    @admin.display(description="Webhook")
    def webhook_host(self, alert: Alert) -> str:
        return f"{urlsplit(alert.webhook).hostname or 'None'}. Only a superuser can set it."

    @admin.display(description="Watching for")
    def watching(self, alert: Alert) -> str:
        site, now = Site.open(alert.site), time.time()
        hour = hours_between(site, now - 7200, now)[-1]
        kinds = ", ".join(kind for kind in KINDS if getattr(alert, kind))
        day = site.calendar.day_of(hour)
        return (
            kinds
            if Judge(site, day, day).can_judge(hour)
            else f"{kinds}, once the site has {FEWEST_WEEKS} weeks to compare with"
        )

    @admin.action(description="Send a test of the selected alerts", permissions=["change"])
    def send_test(self, request: HttpRequest, queryset: QuerySet[Alert]) -> None:
        for alert in queryset:
            self.send_now(request, schedule.addressed(alert, *trial_messages(Site.open(alert.site))))


@admin.register(Notification)
class NotificationAdmin(admin.ModelAdmin):
    list_display = ["subject", "to", "made_at", "state", "reason"]
    list_display_links = None
    list_filter = ["state", "site"]

    @admin.display(description="To")
    def to(self, notification: Notification) -> str:
        return notification.address or "The webhook"

    def get_urls(self) -> list[URLPattern]:
        return [one for one in super().get_urls() if one.name == "visits_notification_changelist"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
