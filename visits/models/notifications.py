"""Who is told what, and the record of each message."""

import re
import uuid
from email.utils import getaddresses

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import models
from django.utils import timezone

from tallyboard.datetimes import AwareDateTimeField
from visits.limits import MAX_RECIPIENTS
from visits.models.traffic import default_site, validate_site


def addresses_in(text: str) -> list[str]:
    """As people paste them: a line each, or with commas, semicolons or spaces, perhaps with names."""
    found: dict[str, str] = {}
    for piece in re.split(r"[;\n]", text):
        named = [address for _, address in getaddresses([piece.strip(", \r")])] if "<" in piece else []
        for address in named or piece.replace(",", " ").split():
            found.setdefault(address.casefold(), address)
    return list(found.values())


def validate_recipients(text: str) -> None:
    addresses = addresses_in(text)
    if not 0 < len(addresses) <= MAX_RECIPIENTS:
        raise ValidationError(f"Give 1 to {MAX_RECIPIENTS} addresses. For more, use a mailing list.")
    for address in addresses:
        try:
            validate_email(address)
        except ValidationError:
            raise ValidationError(f"{address[:80]!r} is not an e-mail address.") from None


class Subscription(models.Model):
    site = models.CharField(max_length=100, default=default_site, validators=[validate_site])
    recipients = models.TextField(
        max_length=20_000, validators=[validate_recipients], help_text="E-mail addresses, one on each line."
    )
    # Whoever moves it forward has the sole right to tell of the time that it passed over.
    covered_until = AwareDateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True
        ordering = ["site", "pk"]


class MailReport(Subscription):
    unit = models.CharField(
        "how often",
        max_length=5,
        choices={"week": "Weekly", "month": "Monthly"},
        default="week",
        help_text="It goes out on the first day of the week or month, at 08:00 in the site's time zone.",
    )

    class Meta(Subscription.Meta):
        verbose_name = "e-mail report"

    def __str__(self) -> str:
        return f"{self.get_unit_display()} report of {self.site}"


class Alert(Subscription):
    recipients = models.TextField(
        max_length=20_000,
        blank=True,
        validators=[validate_recipients],
        help_text="E-mail addresses, one on each line.",
    )
    webhook = models.CharField(
        max_length=1000, blank=True, help_text="An address to post JSON to, such as a Slack incoming webhook."
    )
    spike = models.BooleanField("a spike in visits", default=True)
    drop = models.BooleanField("a drop in visits", default=True)
    silence = models.BooleanField("silence", default=True)
    errors = models.BooleanField("a rise in server errors", default=True)
    # For each kind, the start of the last hour that was of that kind, in Unix time.
    last_seen = models.JSONField(default=dict, editable=False)

    def __str__(self) -> str:
        return f"Alerts of {self.site}"


class Notification(models.Model):
    """One message for one address or webhook. See `visits.notifications.delivery`."""

    class State(models.TextChoices):
        WAITING = "waiting"
        SENT = "sent"
        FAILED = "failed"
        UNCONFIRMED = "unconfirmed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    site = models.CharField(max_length=100)
    report = models.ForeignKey(MailReport, models.CASCADE, null=True)
    alert = models.ForeignKey(Alert, models.CASCADE, null=True)
    address = models.CharField(max_length=320, blank=True)  # Empty for the alert's webhook.
    subject = models.CharField(max_length=300)
    text = models.TextField()  # For a webhook, JSON.
    html = models.TextField(blank=True)
    made_at = AwareDateTimeField("made", default=timezone.now, db_index=True)
    state = models.CharField(max_length=12, choices=State, default=State.WAITING, db_index=True)
    tries = models.PositiveSmallIntegerField(default=0)
    try_at = AwareDateTimeField(default=timezone.now)
    reason = models.TextField(blank=True)

    class Meta:
        default_permissions = ["view"]
        ordering = ["-made_at"]

    def __str__(self) -> str:
        return self.subject
