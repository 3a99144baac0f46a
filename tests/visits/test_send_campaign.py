import smtplib
from io import StringIO

import pytest
from django.core import mail
from django.core.mail.backends.locmem import EmailBackend
from django.core.management import CommandError, call_command

from tests.support.internals import make_synthetic, open_site
from visits.audience_rules import AudienceRule, Part
from visits.campaigns import Campaign
from visits.models import SavedCampaign
from visits.segments import Segment

news = Campaign("news")


@pytest.fixture
def people(django_user_model):
    names = ["ana", "bo", "cy", "di", "ed"]
    made = {name: django_user_model.objects.create_user(name, f"{name}@example.com") for name in names}
    Segment("readers").update(made.values())
    audience = AudienceRule(open_site(), [Part(kind="segment", name="readers")]).save("Readers")
    SavedCampaign.objects.create(
        name="news", audience=audience, subject="For $name", body="Save $5, $username"
    )
    return made


@pytest.fixture
def trouble(monkeypatch):
    """By a recipient's name, what happens when the backend is given their mail."""
    planned, send_messages = {}, EmailBackend.send_messages

    def send(backend, messages):
        event = planned.pop(messages[0].to[0].partition("@")[0], lambda: None)
        if isinstance(event, BaseException):
            raise event
        event()
        return send_messages(backend, messages)

    monkeypatch.setattr(EmailBackend, "send_messages", send)
    return planned


def send(*options):
    output = StringIO()
    try:
        call_command("send_campaign", "news", *options, stdout=output)
    except CommandError as error:
        output.write(f"Error: {error}")
    return output.getvalue()


def mailed():
    return [message.to[0].partition("@")[0] for message in mail.outbox]


def test_everyone_but_those_who_opted_out_gets_one_mail(people):
    Segment("opt-out").add(people["bo"])
    assert send() == "In the audience: 5\nSkipped, opted out: 1\nSent: 4\n"
    assert "Skipped, already received it: 4" in send()
    assert mailed() == ["ana", "cy", "di", "ed"]
    assert (mail.outbox[0].subject, mail.outbox[0].body.splitlines()[0]) == ("For ana", "Save $5, ana")


def test_a_dry_run_changes_nothing(people):
    Segment("readers").add("gone")
    output = send("--dry-run", "--subject", "Other")
    assert "Would send: 5\nWould fail: 1. No account has this id." in output
    assert "Subject: Other" in output
    assert (mailed(), news.exists(), SavedCampaign.objects.get().subject) == ([], False, "For $name")


def test_an_interrupted_run_resumes_and_the_mail_in_flight_is_never_sent_again(people, trouble):
    trouble["cy"] = KeyboardInterrupt()
    assert "Run the same command to go on" in send()
    assert f"Unconfirmed: 1\n  {people['cy'].pk}\n" in send("--retry-failed")
    assert mailed() == ["ana", "bo", "di", "ed"]


def test_a_refused_mail_can_be_retried_but_a_doubtful_one_cannot(people, trouble):
    trouble["ana"] = smtplib.SMTPRecipientsRefused({"ana@example.com": (550, b"ana@example.com is gone")})
    trouble["bo"] = TimeoutError("timed out")
    output = send()
    assert f"Failed: 1\n  {people['ana'].pk}  The mail server refused the address (550).\n" in output
    assert f"Unconfirmed: 1\n  {people['bo'].pk}  TimeoutError: timed out\n" in output
    assert "Error: 2 of this run's deliveries" in output
    assert "Sent: 0" in send()
    send("--retry-failed")
    assert mailed() == ["cy", "di", "ed", "ana"]


def test_a_second_run_and_an_opt_out_during_the_first_are_respected(people, trouble):
    trouble["ana"] = lambda: Segment("opt-out").add(people["bo"])
    trouble["cy"] = send
    assert "Sent: 2\nSkipped meanwhile: 3" in send()
    assert sorted(mailed()) == ["ana", "cy", "di", "ed"]


def test_a_broken_backend_does_not_use_up_the_audience(people, trouble):
    trouble.update(dict.fromkeys(people, RuntimeError("no key")))
    assert "Stopped after 3 errors in a row. The last was RuntimeError: no key" in send()
    assert news.counts() == {"received": 0, "unconfirmed": 3, "failed": 0}


def test_nobody_is_claimed_while_the_mail_server_is_down(people, monkeypatch):
    def refuse(backend):
        raise ConnectionRefusedError

    monkeypatch.setattr(EmailBackend, "open", refuse)
    assert "The mail server cannot be reached" in send()
    assert not news.exists()


def test_accounts_that_cannot_be_written_to_fail_and_a_name_cannot_add_a_header(people, django_user_model):
    for name, change in {
        "ana": {"email": ""},
        "bo": {"is_active": False},
        "cy": {"first_name": "C\nBcc: x"},
    }.items():
        django_user_model.objects.filter(username=name).update(**change)
    output = send()
    assert "no valid e-mail address" in output
    assert "not active" in output
    assert (mailed(), mail.outbox[0].subject) == (["cy", "di", "ed"], "For C Bcc: x")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"opt_out": "optout"}, "no segment 'optout'"),
        ({"body": "Hi $password"}, "$password is none of"),
        ({"subject": ""}, "needs a subject"),
        ({"audience": None}, "has no audience"),
    ],
)
def test_a_mistake_in_the_campaign_sends_nothing(people, change, cause):
    SavedCampaign.objects.update(**change)
    assert cause in send()
    assert mailed() == []


def test_synthetic_users_are_never_taken_for_real_accounts(people):
    make_synthetic()
    assert "are synthetic" in send()
    assert "Would send: 0" in send("--dry-run")
    assert mailed() == []
