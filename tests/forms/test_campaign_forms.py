import re
from io import StringIO
from urllib.parse import urlsplit

import pytest
from django.core import mail
from django.core.management import CommandError, call_command
from django.test import Client

from tests.support.forms import agree, form_with, press, said, text_of
from visits.campaigns import Campaign
from visits.models import SavedAudience, SavedCampaign
from visits.segments import Segment

pytestmark = pytest.mark.usefixtures("shop")


def send():
    output = StringIO()
    call_command("send_campaign", "reminder", stdout=output, stderr=output)
    return output.getvalue()


def mailed():
    return [message.to[0] for message in mail.outbox]


def link_in(message):
    return urlsplit(message.extra_headers["List-Unsubscribe"].strip("<>")).path


def test_a_campaign_is_made_previewed_tested_and_edited_on_its_own_pages(staff_client):
    client = staff_client("visits.view_traffic", "visits.add_savedcampaign", "visits.change_savedcampaign")
    audience = SavedAudience.objects.get(name="Dropped").pk
    typed = {"name": "news", "audience": audience, "subject": "For $name", "body": "<b>Hello</b>"}
    assert 'href="/analytics/campaign/edit/' in client.get("/analytics/campaigns/").text
    previewed = press(
        client.get("/analytics/campaign/edit/"), "Preview", **typed, from_email="Acme, Inc. <a@example.test>"
    )
    for expected in ("For staff-", "2 of its 2 users", '"Acme, Inc." <a@example.test>', "Unsubscribe: http"):
        assert expected in text_of(previewed)
    assert ("<b>Hello" in previewed.text, Campaign("news").exists()) == (False, False)

    page = press(previewed, "Save campaign")
    assert said(page) == "Saved the campaign “news”. Saving sends nothing."
    press(page, "Send the test", to="me@example.com")
    assert (mailed(), mail.outbox[0].subject[:11], Campaign("news").counts()["received"]) == (
        ["me@example.com"],
        "[Test] For ",
        0,
    )
    assert "unsubscribes nobody" in Client().post(link_in(mail.outbox[0])).text

    edited = press(client.get("/analytics/campaign/edit/?name=news"), "Save campaign", subject="Other")
    assert ("<dd>Other</dd>" in edited.text, SavedCampaign.objects.get(name="news").audience_id) == (
        True,
        audience,
    )


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"name": "reminder"}, "There is a campaign “reminder” already"),
        ({"from_email": "a@example.com, b@example.com"}, "needs one address"),
        ({"body": "$nmae"}, "$nmae is none of"),
        ({"opt_out": "vips"}, "Did you mean 'vip'?"),
    ],
)
def test_a_refused_campaign_keeps_what_was_typed(typed, cause, owner_client):
    page = press(
        owner_client.get("/analytics/campaign/edit/"),
        "Save campaign",
        **{"name": "new", "subject": "Kept", **typed},
    )
    assert (page.status_code, cause in text_of(page), 'value="Kept"' in page.text) == (400, True, True)
    assert SavedCampaign.objects.get().subject == "Hi $name"


def test_the_message_is_shown_only_with_a_permission_for_campaigns(staff_client):
    pages = [
        staff_client("visits.view_traffic", *more).get("/analytics/campaign/?name=reminder").text
        for more in ((), ["visits.view_savedcampaign"])
    ]
    assert [("Come back" in page, "Send the test" in page) for page in pages] == [
        (False, False),
        (True, False),
    ]


def test_a_test_that_fails_says_so(owner_client, monkeypatch):
    monkeypatch.setattr("django.core.mail.backends.locmem.EmailBackend.send_messages", lambda *arguments: 0)
    page = press(owner_client.get("/analytics/campaign/?name=reminder"), "Send the test")
    assert (page.status_code, "The test was not sent." in page.text) == (400, True)


def test_the_unsubscribe_link_fills_the_opt_out_segment_on_a_post_alone(shop, configure, redis_down):
    configure(PUBLIC_URL="https://shop.example.com")
    send()
    message = mail.outbox[0]
    raw = message.message().as_bytes().decode()
    [link] = re.findall(r"^List-Unsubscribe:\s+<(https://shop\.example\.com/\S+)>\r?$", raw, re.MULTILINE)
    assert (link in message.body, "List-Unsubscribe-Post: List-Unsubscribe=One-Click" in raw) == (True, True)

    reader, path = Client(enforce_csrf_checks=True), link_in(message)
    assert ("Unsubscribe?" in reader.get(path).text, list(Segment("opt-out"))) == (True, [])
    assert reader.post(path.replace(":", "x:")).status_code == 404
    for _ in range(2):
        assert "You are unsubscribed" in reader.post(path, {"List-Unsubscribe": "One-Click"}).text
    assert list(Segment("opt-out")) == [shop["bo"]]
    redis_down()
    failed = reader.post(path)
    assert (failed.status_code, "have not been unsubscribed" in failed.text) == (503, True)


@pytest.mark.parametrize(
    ("hosts", "start", "warning"),
    [
        ([".example.com"], "<https://example.com/analytics/", ""),
        (["localhost"], "<http://127.0.0.1:8000/", "no recipient can open"),
        (["*"], "none", "no unsubscribe link"),
    ],
)
def test_without_the_setting_the_address_is_guessed_or_the_lack_is_said(hosts, start, warning, settings):
    settings.ALLOWED_HOSTS = hosts
    output = send()
    assert mail.outbox[0].extra_headers.get("List-Unsubscribe", "none").startswith(start)
    assert (warning in output, "PUBLIC_URL" in output) == (True, bool(warning))


@pytest.mark.parametrize("name", ["Opt-out", "opt out", "optouts"])
def test_sending_stops_if_the_opt_out_segment_is_missing_beside_a_near_name(name, shop):
    Segment(name).add(shop["bo"])
    with pytest.raises(CommandError, match=f"but there is '{name}'"):
        send()
    assert mailed() == []


@pytest.mark.parametrize("member", ["bo", "BO@example.com"])
def test_a_name_or_address_that_was_stored_as_an_opt_out_is_honoured(member):
    Segment("opt-out").add(member)
    assert "opted out: 1" in send()
    assert mailed() == ["cy@example.com"]


def test_a_sender_that_was_stored_unchecked_blames_no_recipient():
    SavedCampaign.objects.update(from_email="Acme")
    with pytest.raises(CommandError, match="needs one address"):
        send()
    assert set(Campaign("reminder").counts().values()) == {0}


def test_two_accounts_with_one_address_get_one_mail(shop, django_user_model):
    django_user_model.objects.filter(username="cy").update(email="BO@example.com")
    for _ in range(2):
        assert "sharing another account's address: 1" in send()
    assert mailed() == ["bo@example.com"]


def test_an_opt_out_holds_for_every_account_with_that_address(shop, django_user_model):
    django_user_model.objects.filter(username="ana").update(email="bo@example.com")
    Segment("opt-out").add(shop["ana"])
    send()
    assert mailed() == ["cy@example.com"]


EDIT = "/analytics/campaign/edit/?name=reminder"


def test_another_opt_out_segment_is_taken_only_after_saying_who_would_be_mailed(shop, owner_client):
    Segment("opt-out").add(shop["ana"], shop["bo"])
    asking = press(owner_client.get(EDIT), "Save campaign", opt_out="vip")
    assert "sent to 1 who opted out by the segment “opt-out”" in text_of(asking)
    assert SavedCampaign.objects.get().opt_out == "opt-out"
    agree(asking, "Save campaign")
    assert SavedCampaign.objects.get().opt_out == "vip"


@pytest.mark.parametrize("in_admin", [False, True])
def test_an_old_tab_does_not_undo_a_later_edit(owner_client, in_admin):
    in_its_admin = f"/admin/visits/savedcampaign/{SavedCampaign.objects.get().pk}/change/"
    address, button = (in_its_admin, "Save") if in_admin else (EDIT, "Save campaign")
    old_tab = owner_client.get(address)
    press(owner_client.get(address), button, body="Newer")
    assert form_with(press(old_tab, button, subject="$nonsense"), button).fields["body"] == "Newer"
    press(old_tab, button, description="FromRequest")
    assert SavedCampaign.objects.values_list("body", "description").get() == ("Newer", "FromRequest")


def test_the_page_counts_only_those_whom_mail_can_reach(owner_client, django_user_model):
    django_user_model.objects.filter(username="bo").update(email="")
    page = text_of(owner_client.get("/analytics/campaign/?name=reminder"))
    assert ("1 of its 2 users" in page, "1 without an active account" in page) == (True, True)


def test_a_misspelt_campaign_is_named_by_the_command():
    with pytest.raises(CommandError, match="Did you mean 'reminder'"):
        call_command("send_campaign", "Reminder")


def test_admin_links_to_the_dashboard_only_for_those_who_may_open_it(staff_client):
    for permissions, is_linked in (([], False), (["visits.view_traffic"], True)):
        client = staff_client("visits.view_savedcampaign", "visits.view_users", *permissions)
        assert ('href="/analytics/' in client.get("/admin/visits/savedcampaign/").text) == is_linked
        assert ("/visits/dashboard/" in client.get("/admin/").text) == is_linked
