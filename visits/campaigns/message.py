"""A campaign's message, checked, and filled in for one account."""

import re
from collections.abc import Callable
from email.utils import quote as email_quote
from string import Template
from typing import Any

from django.conf import settings
from django.core import mail
from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from tallyboard.errors import InvalidInput
from visits.campaigns.unsubscribing import Recipient, link_for
from visits.models import SavedCampaign

PLACEHOLDERS: dict[str, Callable[[Any], object]] = {
    "user_id": lambda account: account.pk,
    "username": lambda account: account.get_username(),
    "name": lambda account: getattr(account, "get_short_name", str)() or account.get_username(),
    "email": lambda account: getattr(account, account.get_email_field_name(), None) or "",
}
UNSUBSCRIBE = "unsubscribe_url"

_NAME_AND_ADDRESS = re.compile(r"\s*(.*?)\s*<([^<>]*)>\s*")
_LONGEST_LINE = 998


class _Message(mail.EmailMessage):
    def message(self, **options: Any) -> Any:
        """At the usual 78 characters a long link would be encoded, and no mail program would follow it."""
        built = super().message(**options)
        built.policy = built.policy.clone(max_line_length=_LONGEST_LINE)
        return built


class CampaignMessage:
    def __init__(self, saved: SavedCampaign) -> None:
        if not (saved.subject.strip() and saved.body.strip()):
            raise InvalidInput(f"The campaign {saved.name!r} needs a subject and a body.")
        self._saved = saved
        self._sender = valid_sender(saved.from_email or settings.DEFAULT_FROM_EMAIL)
        self._subject, self._body = valid_template(saved.subject), valid_template(saved.body)

    def to(self, account: Any, *, test_address: str | None = None) -> mail.EmailMessage:
        """With `test_address` it goes there instead, and its link unsubscribes nobody."""
        user_id = str(account.pk) if test_address is None else ""
        link = link_for(Recipient(self._saved.site, self._saved.opt_out, user_id))
        values = {name: value(account) for name, value in PLACEHOLDERS.items()} | {UNSUBSCRIBE: link}
        subject, body = (
            " ".join(self._subject.safe_substitute(values).split()),
            self._body.safe_substitute(values),
        )
        if link and UNSUBSCRIBE not in self._body.get_identifiers():
            body = f"{body.rstrip()}\n\n-- \nUnsubscribe: {link}\n"
        headers = {"List-Unsubscribe": f"<{link}>", "List-Unsubscribe-Post": "List-Unsubscribe=One-Click"}
        address = test_address or str(values["email"])
        return _Message(subject, body, self._sender, [address], headers=headers if link else None)


def valid_template(text: str) -> Template:
    template, known = Template(text), [*PLACEHOLDERS, UNSUBSCRIBE]
    if unknown := [name for name in template.get_identifiers() if name not in known]:
        listed = ", ".join(f"${name}" for name in known)
        raise InvalidInput(f"${unknown[0]} is none of {listed}. For a dollar sign before a word, write $$.")
    return template


def valid_sender(text: str) -> str:
    """With its name quoted, since `Acme, Inc. <a@example.com>` would be read as two senders."""
    name, address = match.groups() if (match := _NAME_AND_ADDRESS.fullmatch(text)) else ("", text.strip())
    try:
        validate_email(address)
    except ValidationError:
        raise InvalidInput(
            f"The sender {text[:80]!r} needs one address, as in news@example.com or Acme <news@example.com>."
        ) from None
    if not name:
        return address
    if not name.isprintable():
        raise InvalidInput("The sender's name must be printable text on one line.")
    if name[0] == name[-1] == '"':
        name = re.sub(r"\\(.)", r"\1", name[1:-1])
    return (
        f'"{email_quote(name)}" <{address}>'
        if re.search(r'[][()<>@,:;".\\]', name)
        else f"{name} <{address}>"
    )
