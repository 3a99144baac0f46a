"""Sends the messages that wait in SQL.

A message is marked unconfirmed before it is handed over, by an update that only one process can win. So a
crash may lose one, and then says so, but nothing goes out twice. Only what surely has not left is retried.
"""

import logging
import time
from collections import Counter
from collections.abc import Iterable
from datetime import timedelta
from math import inf

from django.conf import settings
from django.core import mail
from django.db.models import F, QuerySet

from tallyboard import datetimes
from tallyboard.databases import database_of
from tallyboard.errors import TallyboardError
from visits.campaigns.message import valid_sender
from visits.campaigns.sender import Fate, MailSender
from visits.models import Notification
from visits.models.notifications import addresses_in
from visits.notifications import webhook

logger = logging.getLogger("tallyboard")

State = Notification.State

WAIT_MINUTES = (1, 5, 15, 60, 180, 360)  # After each try that has to be repeated.
KEPT = timedelta(days=90)

_MAIL_SECONDS = 30
_CUT_SHORT = "It is being sent, or its process ended before that was confirmed."


def notifications() -> QuerySet[Notification]:
    """From the primary, since a replica may still show as waiting what has gone."""
    return Notification.objects.using(database_of(Notification))


def send_waiting(seconds: float = inf) -> Counter[str]:
    """Returns how many came to each state. It begins none after `seconds`."""
    notifications().filter(made_at__lt=datetimes.now() - KEPT).delete()
    due = notifications().filter(state=State.WAITING, try_at__lte=datetimes.now())
    return send(list(due.order_by("try_at")[:500]), seconds)


def send(waiting: Iterable[Notification], seconds: float = inf) -> Counter[str]:
    done, deadline, mailer = Counter[str](), time.monotonic() + seconds, _Mailer()
    try:
        for one in waiting:
            if time.monotonic() > deadline:
                break
            row = notifications().filter(pk=one.pk)
            unclaimed = row.filter(state=State.WAITING, tries=one.tries)
            if unclaimed.update(state=State.UNCONFIRMED, tries=F("tries") + 1, reason=_CUT_SHORT):
                _settle(one, _hand_over(one, mailer))
                row.update(state=one.state, reason=one.reason, try_at=one.try_at)
                done[one.state] += 1
    finally:
        mailer.close()
    return done


def _hand_over(one: Notification, mailer: "_Mailer") -> Fate:
    subscription = one.alert or one.report
    if one.address:
        if subscription and one.address in addresses_in(subscription.recipients):
            return mailer.send(one)
    elif one.alert and one.alert.webhook:
        return webhook.post(one.alert.webhook, one.text, str(one.pk))
    return Fate("failed", "Its recipient was taken off the list while it waited.")


def _settle(one: Notification, fate: Fate) -> None:
    one.state, one.reason = fate.kind, fate.reason
    if fate.kind == "later" and one.tries < len(WAIT_MINUTES):
        one.state, one.try_at = State.WAITING, datetimes.now() + timedelta(minutes=WAIT_MINUTES[one.tries])
    elif fate.kind == "later":
        one.state, one.reason = State.FAILED, f"{fate.reason} It was tried {one.tries + 1} times."
    if fate.kind != "sent":
        logger.warning("A notification of the site %s is %s. %s", one.site, one.state, one.reason)


class _Mailer:
    """One connection for a round. Once the server has failed, the other mails do not wait for it."""

    def __init__(self) -> None:
        self._postman: MailSender | None = None
        self._trouble = ""

    def send(self, one: Notification) -> Fate:
        if not self._trouble:
            try:
                self._postman = self._postman or MailSender(timeout=_MAIL_SECONDS)
                return self._postman.send(_as_mail(one))
            except TallyboardError as error:
                self._trouble = str(error)
        return Fate("later", self._trouble)

    def close(self) -> None:
        if self._postman:
            self._postman.close()


def _as_mail(one: Notification) -> mail.EmailMessage:
    sender = settings.DEFAULT_FROM_EMAIL
    headers = {"Auto-Submitted": "auto-generated"}  # So that no out-of-office reply comes back.
    message = mail.EmailMultiAlternatives(
        one.subject, one.text, valid_sender(sender), [one.address], headers=headers
    )
    if one.html:
        message.attach_alternative(one.html, "text/html")
    return message
