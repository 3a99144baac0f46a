"""Hands one mail to the mail backend, and says what is known of its fate."""

import re
import smtplib
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from django.core import mail

from tallyboard.errors import TallyboardError

_ADDRESS = re.compile(r"""[^\s<>'"(),;:]+(?:@|%40)[^\s<>'"(),;:]+""")
_STATUS = re.compile(r"\b[45]\.\d{1,3}\.\d{1,3}\b")
# Many servers judge the sender only once they are given a recipient. One mailbox's own rules are not meant.
_ABOUT_THE_SENDER = re.compile(
    r"relay(ing)? (access )?(is )?(denied|not permitted|not allowed|prohibited)|(unable|permitted) to relay"
    r"|rcpthosts|^[\d. ]*authentication required|(sender address|client host) rejected|sender verify failed",
    re.IGNORECASE,
)
_SIGN_IN_CODES = (530, 535, 538)


class Fate(NamedTuple):
    """After "later" and "failed" the mail surely has not left. `reason` never holds an address."""

    kind: Literal["sent", "later", "failed", "unconfirmed"]
    reason: str = ""
    is_backends_fault: bool = False


class CannotSend(TallyboardError):
    """The mail has not left, and no other would."""


class MailSender:
    def __init__(self, timeout: float | None = None) -> None:
        """`timeout` is for a backend that would otherwise wait for ever."""
        self._backend = default_mailer()
        if timeout and getattr(self._backend, "timeout", timeout) is None:
            self._backend.timeout = timeout
        self._has_begun = False

    def open(self) -> None:
        try:
            self._backend.open()
        except OSError as error:
            self.close()
            if isinstance(error, smtplib.SMTPAuthenticationError):
                raise CannotSend(
                    f"The mail server refused the user or password ({error.smtp_code})."
                ) from None
            raise CannotSend(f"The mail server cannot be reached. {describe(error)}") from error

    def close(self) -> None:
        with suppress(OSError):
            self._backend.close()

    def send(self, message: mail.EmailMessage) -> Fate:
        """Servers close a connection after so many mails, so one that has gone gets a second try."""
        fate, has_gone = self._try(message)
        return self._try(message)[0] if has_gone else fate

    def _try(self, message: mail.EmailMessage) -> tuple[Fate, bool]:
        self.open()
        self._watch_for_data()
        try:
            if self._backend.send_messages([message]):
                return Fate("sent"), False
            return Fate("failed", "The mail backend did not take it.", is_backends_fault=True), False
        except smtplib.SMTPRecipientsRefused as error:
            code, text = next(iter(error.recipients.values()))
            return self._refusal("address", code, text)
        except (smtplib.SMTPSenderRefused, smtplib.SMTPHeloError) as error:
            return self._refusal("sender", error.smtp_code, error.smtp_error)
        except smtplib.SMTPDataError as error:
            return self._refusal("message", error.smtp_code, error.smtp_error)
        except Exception as error:
            self.close()
            if self._has_begun:
                return Fate("unconfirmed", describe(error), is_backends_fault=True), False
            if isinstance(error, OSError) and not isinstance(error, smtplib.SMTPNotSupportedError):
                return Fate("later", f"The mail server hung up. {describe(error)}"), True
            return Fate("failed", describe(error), is_backends_fault=True), False

    def _watch_for_data(self) -> None:
        """Over SMTP nothing can have left before the DATA command. Of other backends we cannot tell."""
        session: Any = getattr(self._backend, "connection", None)
        self._has_begun = not isinstance(session, smtplib.SMTP)
        if not self._has_begun:

            def data(message: bytes) -> Any:
                self._has_begun = True
                return type(session).data(session, message)

            session.data = data

    def _refusal(self, what: str, code: int, reply: bytes | str) -> tuple[Fate, bool]:
        """Only the codes are kept: a reply's text often quotes the address, or part of it."""
        text = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
        status = found[0] if (found := _STATUS.search(text)) else ""
        codes = f"{code} {status}".strip()
        if code < 500:
            if what != "address" or code == 421:
                self.close()
            # Any limit for one connection ends with it.
            return Fate("later", f"The mail server asked to wait ({codes})."), what == "sender" or code == 421
        if what == "sender" or code in _SIGN_IN_CODES or _ABOUT_THE_SENDER.search(text):
            raise CannotSend(
                f"The mail server refuses mail from this sender ({codes}). Check the From address, and that "
                "the server lets this site sign in and relay."
            )
        is_policy = what == "message" or status.startswith("5.7.")
        return Fate("failed", f"The mail server refused the {what} ({codes}).", is_policy), False


def default_mailer() -> Any:
    # Django 6.1 deprecates get_connection.
    return mail.mailers.default if hasattr(mail, "mailers") else mail.get_connection()


def describe(error: Exception) -> str:
    return f"{type(error).__name__}: {_ADDRESS.sub('(address)', str(error))}"
