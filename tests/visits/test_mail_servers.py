"""Campaigns through a real SMTP server on loopback."""

import ssl
from io import StringIO

import pytest
from aiosmtpd.smtp import AuthResult
from django.core.management import CommandError, call_command

from tests.support.internals import open_site
from tests.support.keyspace import contents
from tests.support.mail_server import HANG_UP, mail_server
from visits.audience_rules import AudienceRule, Part
from visits.campaigns import Campaign
from visits.models import SavedCampaign
from visits.segments import Segment

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data:DeprecationWarning")

NAMES = [f"reader{number:02}" for number in range(12)]


@pytest.fixture(autouse=True)
def _campaign(django_user_model, monkeypatch):
    monkeypatch.setattr("visits.campaigns.mail.WAIT_SECONDS", (0, 0, 0), raising=False)
    Segment("readers").update(
        [django_user_model.objects.create_user(one, f"{one}@example.com") for one in NAMES]
    )
    audience = AudienceRule(open_site(), [Part(kind="segment", name="readers")]).save("Readers")
    SavedCampaign.objects.create(name="news", audience=audience, subject="News", body="Hello")


def send():
    """The error, if there is one, and the ledger's counts of received, unconfirmed and failed."""
    try:
        call_command("send_campaign", "news", stdout=StringIO())
    except CommandError as error:
        return str(error), tuple(Campaign("news").counts().values())
    return "", tuple(Campaign("news").counts().values())


@pytest.mark.parametrize("command", ["MAIL", "RCPT", "DATA"])
def test_a_temporary_refusal_is_tried_again(command):
    refusals = ["451 4.7.1 Try again later"] * 14
    with mail_server(
        lambda asked, *rest: refusals.pop() if asked == command and refusals else None
    ) as mailbox:
        assert send() == ("", (12, 0, 0))
    assert sorted(mailbox.received) == NAMES


def test_those_who_are_put_off_for_good_stay_untouched_for_the_next_run():
    def full(command, address, mails):
        return command == "RCPT" and address < "reader11" and "452 4.2.2 Mailbox full"

    with mail_server(full):
        error, counts = send()
    assert ("asked to wait (452 4.2.2)" in error, counts) == (True, (1, 0, 0))
    with mail_server() as mailbox:
        assert send() == ("", (12, 0, 0))
    assert mailbox.received == NAMES[:11]


@pytest.mark.parametrize(
    ("command", "reply"),
    [
        ("MAIL", "553 5.7.1 Not your address"),
        ("RCPT", "554 5.7.1 <ADDRESS>: Relay access denied"),
        ("RCPT", "550 relay not permitted"),
        ("RCPT", "530 5.7.0 Authentication required"),
    ],
)
def test_a_refusal_of_the_sender_stops_the_run_and_blames_nobody(command, reply):
    with mail_server(lambda asked, address, mails: asked == command and reply.replace("ADDRESS", address)):
        error, counts = send()
    assert ("refuses mail from this sender" in error, counts) == (True, (0, 0, 0))


@pytest.mark.parametrize(
    "reply",
    [
        "550 5.7.133 RESOLVER.RST.SenderNotAuthenticatedForGroup; authentication required",
        "550 5.7.1 Recipient has blocked this sender",
        "550 User unknown in relay recipient table",
    ],
)
def test_one_mailboxs_own_rule_stops_nobody_else(reply):
    with mail_server(lambda command, address, mails: command == "RCPT" and "02" in address and reply):
        assert send()[1] == (11, 0, 1)


@pytest.mark.parametrize("way", [HANG_UP, "421 4.7.0 Too many messages", "452 4.5.3 Too many messages"])
def test_a_server_that_takes_five_mails_a_connection_gets_a_new_one(way):
    with mail_server(lambda command, address, mails: mails == 5 and way) as mailbox:
        assert send() == ("", (12, 0, 0))
    assert mailbox.received == NAMES


def test_a_connection_that_ends_after_the_message_leaves_it_unconfirmed():
    with mail_server(lambda command, address, mails: command == "DATA" and "03" in address and HANG_UP):
        assert send()[1] == (11, 1, 0)


@pytest.mark.parametrize("command", ["RCPT", "DATA"])
def test_an_address_that_the_server_quotes_is_not_stored(command):
    def unknown(asked, address, mails):
        reply = f"550 5.1.1 <{address}>: User reader03 unknown in relay recipient table"
        return asked == command and "03" in address and reply

    with mail_server(unknown):
        assert send()[1] == (11, 0, 1)
    assert ("550 5.1.1" in repr(contents()), "reader03" in repr(contents())) == (True, False)


@pytest.mark.parametrize(("password", "received"), [("secret", 12), ("wrong", 0)])
def test_starttls_and_a_password(password, received, certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate)
    options = {"tls_context": context, "require_starttls": True, "auth_required": True}

    def check(server, session, envelope, mechanism, given):
        return AuthResult(success=tuple(given) == (b"shop", b"secret"), handled=False)

    with mail_server(url=f"smtp+tls://shop:{password}@", authenticator=check, **options):
        error, counts = send()
    assert (counts, "refused the user or password" in error) == ((received, 0, 0), not received)
