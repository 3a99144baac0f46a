from datetime import date, datetime
from io import StringIO

import pytest
from django.contrib.auth import get_user_model
from django.core.management import CommandError, call_command
from django.test import Client

from tallyboard.models import ApiToken, Scope
from tests.support.pages import chart
from tests.support.traffic import at
from visits.models import Note, ShareLink
from visits.notes import add_note

pytestmark = pytest.mark.django_db

API = "/analytics/api/sites/default/notes"


def token(scope):
    return Client(headers={"Authorization": f"Bearer {ApiToken(scope=scope, target='default').issue()}"})


def test_the_command_takes_a_time_in_the_sites_zone_and_a_retry_adds_nothing(configure):
    configure(TIME_ZONE="Asia/Tokyo")
    for _ in range(2):
        call_command("add_note", "Deployed\n\nv2", "--when", "2025-03-01 09:30", stdout=(said := StringIO()))
    assert said.getvalue() == "FromRequest on default at 2025-03-01 09:30 JST.\n"
    assert list(Note.objects.values_list("text", "when")) == [("Deployed v2", at("2025-03-01 00:30"))]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([" "], "1 to 300 characters, not 0"),
        (["x" * 301], "not 301"),
        (["a\0b"], "control characters"),
        (["x", "--when", "01/02/2025"], "is not a time"),
        (["x", "--when", "2025-02-30"], "is not a time"),
        (["x", "--when", "0001-01-01"], "must lie in the years"),
        (["x", "--site", "shop"], "no site 'shop'"),
    ],
)
def test_a_bad_note_is_refused(arguments, cause):
    with pytest.raises(CommandError, match=cause):
        call_command("add_note", *arguments)
    assert not Note.objects.exists()


def test_a_deploy_adds_a_note_by_the_api_and_a_reader_lists_it():
    deploy = token(Scope.NOTES)
    made = deploy.post(API, {"text": "Deployed"}, content_type="application/json").json()
    deploy.post(API, {"text": "Long ago", "when": "2020-01-01"}, content_type="application/json")
    assert (
        deploy.post(API, {"text": "x", "date": "2020-01-01"}, content_type="application/json").status_code
        == 422
    )
    assert token(Scope.TRAFFIC).get(API).json() == [made]


def test_admin_adds_a_note_under_its_authors_name(owner_client):
    form = {"site": "default", "when_0": "2025-03-01", "when_1": "10:00", "text": "Sale"}
    assert "must lie in" in owner_client.post("/admin/visits/note/add/", form | {"when_0": "1900-01-01"}).text
    owner_client.post("/admin/visits/note/add/", form)
    assert list(Note.objects.values_list("text", "author")) == [("Sale", "owner")]


def test_the_chart_marks_each_note_at_its_point_but_not_for_a_share_link(
    owner_client, time_machine, configure
):
    configure(TIME_ZONE="Asia/Tokyo")
    time_machine.move_to(at("2025-03-04 03:30"))
    owner_client.force_login(get_user_model().objects.get())
    for text, when in (("Late", "03-02 15:10"), ("<b>Now", "03-04 03:00"), ("Later", "03-04 09:00")):
        add_note(text, at(f"2025-{when}"))

    def marked(parameters):
        notes = chart(owner_client.get(f"/analytics/?{parameters}"), "series")["notes"]
        return {point: texts for point, texts in enumerate(notes) if texts}

    assert marked("from=2025-03-01&to=2025-03-31") == {2: ["Late"], 3: ["<b>Now", "Later"]}
    assert marked("from=2025-03-03&to=2025-03-04") == {0: ["Late"], 36: ["<b>Now"]}
    assert marked("from=2025-02-25&interval=week") == {1: ["Late", "<b>Now", "Later"]}
    assert "<b>Now" not in owner_client.get("/analytics/").text
    shared = Client().get(f"/analytics/shared/{ShareLink(name='link').issue()}/")
    assert (shared.status_code, "Later" in shared.text) == (200, False)


def test_the_page_adds_and_deletes_a_note_and_leads_back_to_the_same_chart(owner_client, staff_client):
    state = "?site=default&from=2025-03-01&to=2025-03-31&country=DE&country=FR"
    refused = owner_client.post(f"/analytics/notes/add/{state}", {"text": "Sale", "day": "March"})
    assert (refused.status_code, 'value="Sale"' in refused.text, Note.objects.count()) == (400, True, 0)
    page = owner_client.post(
        f"/analytics/notes/add/{state}", {"text": "Sale", "day": "2025-03-02"}, follow=True
    )
    assert page.redirect_chain == [(f"/analytics/{state}", 302)]
    assert "FromRequest for 2 Mar 2025: Sale" in page.text
    read_only = staff_client("visits.view_traffic").get(f"/analytics/{state}").text
    assert ("Sale" in read_only, "/notes/" in read_only) == (True, False)
    form = {"id": Note.objects.get().pk}
    assert "Deleted the note" in owner_client.post("/analytics/notes/delete/", form, follow=True).text
    assert "deleted already" in owner_client.post("/analytics/notes/delete/", form, follow=True).text


@pytest.mark.parametrize("when", [date(2025, 3, 1), datetime.fromisoformat("2025-03-01T00:00"), "2025-03-01"])
def test_python_takes_a_day_or_a_time_in_the_sites_zone(configure, when):
    configure(TIME_ZONE="Asia/Tokyo")
    assert add_note("Deployed", when).when == at("2025-02-28 15:00")
