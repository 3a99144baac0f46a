"""Finds the reports and alerts that are due. Any number of processes may do so at once.

A report or an alert says up to when it has been covered. Its messages are made in the transaction that moves
that time forward, by an update that only one process can win.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, time
from math import inf
from typing import Any

from django import db

from tallyboard.conf import get_config
from tallyboard.databases import atomic, database_of
from tallyboard.errors import TallyboardError
from tallyboard.periods import DAY, HOUR_SECONDS, Period, Unit
from tallyboard.redis.clock import agreed_now
from visits.counters.sites import Site
from visits.ingest.spool import Spool, size_of
from visits.ingest.status import published
from visits.models import Alert, MailReport, Notification
from visits.models.notifications import addresses_in
from visits.notifications import delivery
from visits.notifications.alert_message import alert_mail, alert_post
from visits.notifications.anomalies import Judge, hours_between, news
from visits.notifications.messages import Message
from visits.notifications.report_message import report_mail

logger = logging.getLogger("tallyboard")

REPORTS_AT = time(8)
SETTLE_SECONDS = 300  # After an hour's end, for its last hits to arrive.

_OLDEST_NEWS_SECONDS = 6 * HOUR_SECONDS  # After a longer pause, the hours before that are passed over.


def notify(seconds: float = inf) -> Counter[str]:
    """Makes and sends what is due. Returns how many messages came to each state."""
    now = agreed_now()
    makers: dict[Any, Any] = {Alert: _make_alerts, MailReport: _make_report}
    for model, make in makers.items():
        for subscription in model.objects.using(database_of(model)):
            try:
                make(subscription, Site.open(subscription.site), now)
            except (TallyboardError, db.IntegrityError) as error:
                logger.warning("%s must wait: %s", subscription, error)
    return delivery.send_waiting(seconds)


def last_period(site: Site, unit: Unit, now: float) -> Period:
    """The latest whose report is due."""
    period = site.calendar.period_of(site.calendar.day_of(now), unit).shifted(-1)
    return period if due_at(site, period).timestamp() <= now else period.shifted(-1)


def due_at(site: Site, period: Period) -> datetime:
    return datetime.combine(period.last + DAY, REPORTS_AT, site.calendar.zone)


def addressed(
    subscription: Alert | MailReport, mail: Message, post: Message | None = None
) -> list[Notification]:
    """One for each recipient, and one for the webhook. They are not yet saved."""
    owner: dict[str, Any] = {"alert" if isinstance(subscription, Alert) else "report": subscription}
    messages = dict.fromkeys(addresses_in(subscription.recipients), mail)
    if post and isinstance(subscription, Alert) and subscription.webhook:
        messages[""] = post
    return [
        Notification(site=subscription.site, address=address, **owner, **message._asdict())
        for address, message in messages.items()
    ]


def pass_over_the_past() -> Iterator[str]:
    """After a restore. What was due or waiting then may have gone out since the backup was made."""
    now = datetime.fromtimestamp(agreed_now(), UTC)
    for model in (Alert, MailReport):
        model.objects.filter(covered_until__lt=now).update(covered_until=now)
    waiting = delivery.notifications().filter(state=Notification.State.WAITING)
    if count := waiting.update(
        state=Notification.State.UNCONFIRMED, reason="It was waiting when a backup was made."
    ):
        yield f"Waiting notifications may have gone after the backup, so they are not sent: {count:,}."


def _make_report(report: MailReport, site: Site, now: float) -> None:
    period = last_period(site, report.unit, now)  # type: ignore[arg-type]
    if (due := due_at(site, period)) > report.covered_until:
        _cover(report, due.timestamp(), addressed(report, report_mail(site, period, now)))


def _make_alerts(alert: Alert, site: Site, now: float) -> None:
    after = min(now, max(alert.covered_until.timestamp(), now - _OLDEST_NEWS_SECONDS))
    hours = hours_between(site, after, now - SETTLE_SECONDS)
    if not hours or (_are_hits_waiting() and len(hours) == 1):
        return
    judge = Judge(site, site.calendar.day_of(hours[0]), site.calendar.day_of(hours[-1]))
    last_seen = dict(alert.last_seen)
    found = news((one for hour in hours for one in judge.anomalies(hour)), last_seen)
    messages = [
        message
        for anomaly in found
        if getattr(alert, anomaly.kind)
        for message in addressed(alert, alert_mail(site, anomaly), alert_post(site, anomaly))
    ]
    _cover(alert, hours[-1] + HOUR_SECONDS, messages, last_seen=last_seen)


def _are_hits_waiting() -> bool:
    """Until a spool has been replayed, its hours look like a drop. That is waited for, for an hour."""
    return bool(size_of(Spool(get_config()).folder)) or any(status.spool_bytes for status in published())


def _cover(
    subscription: Alert | MailReport, until: float, messages: Sequence[Notification], **changes: Any
) -> None:
    model = type(subscription)
    with atomic(model, Notification):
        unchanged = model.objects.filter(pk=subscription.pk, covered_until=subscription.covered_until)
        if unchanged.update(covered_until=datetime.fromtimestamp(until, UTC), **changes):
            Notification.objects.bulk_create(messages)
