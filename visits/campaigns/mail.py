"""Sends a campaign by e-mail, to nobody twice."""

import smtplib
from collections.abc import Callable, Iterator
from contextlib import suppress
from string import Template
from typing import Any, Literal

from django.core import mail
from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from tallyboard.errors import InvalidInput, TallyboardError
from visits.audiences import Audience
from visits.campaigns.ledger import Campaign
from visits.models import SavedCampaign
from visits.models.audiences import OPT_OUT
from visits.segments import Segment
from visits.sites import Site
from visits.users import Member, with_accounts

Outcome = Literal["sent", "failed", "unconfirmed", "skipped"]

PLACEHOLDERS: dict[str, Callable[[Any], object]] = {
    "user_id": lambda account: account.pk,
    "username": lambda account: account.get_username(),
    "name": lambda account: getattr(account, "get_short_name", str)() or account.get_username(),
    "email": lambda account: getattr(account, account.get_email_field_name(), None) or "",
}
# A backend that keeps failing is broken, and would use up the whole audience.
MAX_ERRORS_IN_A_ROW = 3

# After these the mail surely has not left. After any other error, it may have.
_REFUSALS = (smtplib.SMTPSenderRefused, smtplib.SMTPDataError, smtplib.SMTPHeloError)


def valid_template(text: str) -> Template:
    template = Template(text)
    if unknown := [name for name in template.get_identifiers() if name not in PLACEHOLDERS]:
        known = ", ".join(f"${name}" for name in PLACEHOLDERS)
        raise InvalidInput(f"${unknown[0]} is none of {known}. For a dollar sign before a word, write $$.")
    return template


def opt_out_segment(name: str, site: str) -> Segment:
    """A misspelt segment would skip nobody, so only the usual one need not exist yet."""
    return Segment(name, site=site) if name == OPT_OUT else Segment.existing(name, site=site)


class Mailing:
    """Each user is claimed before their mail leaves, so a crash leaves one unconfirmed and none doubled."""

    def __init__(self, saved: SavedCampaign, audience: Audience, *, retry_failed: bool = False) -> None:
        if not (saved.subject.strip() and saved.body.strip()):
            raise InvalidInput(f"The campaign {saved.name!r} needs a subject and a body.")
        self.site, self.campaign = Site.open(saved.site), Campaign(saved.name, site=saved.site)
        self._from_email = saved.from_email or None
        self._subject, self._body = valid_template(saved.subject), valid_template(saved.body)
        self._opt_out = opt_out_segment(saved.opt_out, saved.site)

        left = audience.frozen()
        self.size = len(left)
        reasons = {
            "already received it": self.campaign.received,
            "unconfirmed earlier": self.campaign.unconfirmed,
            "opted out": Audience.segment(saved.opt_out, site=saved.site),
        } | ({} if retry_failed else {"failed earlier": self.campaign.failed})
        self.skipped: dict[str, int] = {}
        for reason, users in reasons.items():
            self.skipped[reason], left = len(left & users), left - users
        self.recipients = left.snapshot()

    def members(self) -> Iterator[Member]:
        return with_accounts(self.site, self.recipients)

    def message(self, account: Any) -> mail.EmailMessage:
        values = {name: value(account) for name, value in PLACEHOLDERS.items()}
        subject = " ".join(self._subject.safe_substitute(values).split())
        return mail.EmailMessage(
            subject, self._body.safe_substitute(values), self._from_email, [str(values["email"])]
        )

    def send(self) -> Iterator[Outcome]:
        """Sends as it is iterated, and yields an outcome for each recipient."""
        if self.site.is_synthetic:
            raise InvalidInput(f"The users of the site {self.site.name!r} are synthetic, and get no mail.")
        connection, errors = default_mailer(), 0
        try:
            for member in self.members():
                _open(connection)
                outcome, error = self._deliver(connection, member)
                yield outcome
                if error:
                    _close(connection)  # It may be dead. The next turn opens another.
                    errors += 1
                    if errors == MAX_ERRORS_IN_A_ROW:
                        raise TallyboardError(f"Stopped after {errors} errors in a row. The last was {error}")
                elif outcome == "sent":
                    errors = 0
        finally:
            _close(connection)

    def _deliver(self, connection: Any, member: Member) -> tuple[Outcome, str]:
        """The outcome, and the error if it is the backend's fault."""
        campaign = self.campaign
        # Someone may opt out, or be erased, while a long mailing runs.
        is_wanted = member.id in Audience.everyone(site=self.site.name) and member.id not in self._opt_out
        if not is_wanted or not campaign.claim(member.id, confirmed=False):
            return "skipped", ""
        if reason := why_unreachable(member.account):
            campaign.fail(member.id, reason)
            return "failed", ""
        try:
            message = self.message(member.account)
            message.message()  # A bad header shows here, when nothing has left.
        except Exception as error:
            campaign.fail(member.id, _describe(error))
            return "failed", _describe(error)
        try:
            was_taken = connection.send_messages([message])
        except smtplib.SMTPRecipientsRefused as error:
            campaign.fail(member.id, _describe(error))
            return "failed", ""
        except _REFUSALS as error:
            campaign.fail(member.id, _describe(error))
            return "failed", _describe(error)
        except Exception as error:
            campaign.doubt(member.id, _describe(error))
            return "unconfirmed", _describe(error)
        if not was_taken:
            campaign.fail(member.id, reason := "The mail backend did not take it.")
            return "failed", reason
        campaign.confirm(member.id)
        return "sent", ""


def default_mailer() -> Any:
    # Django 6.1 deprecates get_connection.
    return mail.mailers.default if hasattr(mail, "mailers") else mail.get_connection()


def why_unreachable(account: Any) -> str:
    if account is None:
        return "No account has this id."
    if not account.is_active:
        return "The account is not active."
    try:
        validate_email(str(PLACEHOLDERS["email"](account)))
    except ValidationError:
        return "The account has no valid e-mail address."
    return ""


def _open(connection: Any) -> None:
    try:
        connection.open()
    except OSError as error:
        raise TallyboardError(f"The mail server cannot be reached. {_describe(error)}") from error


def _close(connection: Any) -> None:
    with suppress(OSError):
        connection.close()


def _describe(error: Exception) -> str:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        # The reply's text would put the address in Redis.
        codes = ", ".join(str(code) for code, _ in error.recipients.values())
        return f"The mail server refused the address ({codes})."
    return f"{type(error).__name__}: {error}"
