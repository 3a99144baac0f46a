"""Saving, replacing and deleting audiences and funnels."""

from datetime import timedelta

import pytest

from tests.support.forms import agree, press, said, text_of
from visits.audiences import Audience
from visits.funnels import Funnel
from visits.models import SavedAudience, SavedFunnel, SavedSegment

pytestmark = pytest.mark.usefixtures("shop")

REMINDER = "The campaign “reminder”, which is sent to “To remind”"


def test_an_audiences_edit_is_saved_without_counting_first(owner_client):
    page = owner_client.get("/analytics/audience/?saved=To remind")
    asking = press(page, "Save", **{"1-who": "everyone", "2-who": ""})
    assert ("Everyone known, which is 3 users" in text_of(asking), REMINDER in text_of(asking)) == (
        True,
        True,
    )
    assert len(Audience.saved("To remind")) == 2
    assert said(press(asking, "Save audience")).startswith("Saved the audience “To remind”: Everyone known")
    assert len(Audience.saved("To remind")) == 3


def test_a_funnels_edit_is_saved_without_showing_it_first(owner_client):
    asking = press(owner_client.get("/analytics/funnels/?name=Checkout"), "Save", within=30, unit="hours")
    assert "The audience “Dropped”" in text_of(asking)
    assert "within 30 hours" in said(press(asking, "Save funnel"))
    assert Funnel.open("Checkout").window == timedelta(hours=30)


def test_a_counted_edit_says_that_it_is_not_saved(owner_client):
    page = owner_client.get("/analytics/audience/?saved=To remind")
    assert "not saved yet" not in press(page, "Count users").text
    assert "not saved yet" in press(page, "Count users", **{"2-who": ""}).text


def test_a_taken_name_asks_first_and_names_all_that_depends_on_it(owner_client):
    asking = press(
        press(owner_client.get("/analytics/audience/?1-who=everyone"), "Save"),
        "Save audience",
        name="Dropped",
    )
    for expected in (
        "Replace the audience “Dropped”?",
        "The audience “To remind”",
        REMINDER,
        "2 users",
        "3 users",
    ):
        assert expected in text_of(asking)
    assert len(Audience.saved("Dropped")) == 2

    # A yes to one name is no yes to another.
    assert "Replace the audience “To remind”?" in text_of(press(asking, "Yes, replace it", name="To remind"))
    assert said(press(asking, "Yes, replace it")).startswith("Replaced the audience “Dropped”")
    assert len(Audience.saved("Dropped")) == 3


def test_a_refused_name_keeps_the_form_and_says_why(owner_client):
    asking = press(owner_client.get("/analytics/audience/?saved=To remind"), "Save")
    page = press(asking, "Save audience", name="x" * 65)
    assert (page.status_code, "x" * 65 in page.text, 'aria-invalid="true"' in page.text) == (400, True, True)


def test_removing_the_first_condition_never_turns_but_not_into_is(owner_client):
    page = owner_client.get("/analytics/audience/?saved=To remind")
    for button in ("Count users", "Save"):
        refused = press(page, button, **{"1-who": ""})
        assert (refused.status_code, "would turn into its opposite" in refused.text) == (400, True)
    assert press(refused, "Count users", **{"1-who": "everyone"}).context["size"] == 2


@pytest.mark.parametrize(
    ("model", "name", "dependent"),
    [
        (SavedAudience, "Dropped", "To remind"),
        (SavedFunnel, "Checkout", "Dropped"),
        (SavedSegment, "vip", "To remind"),
    ],
)
def test_deleting_names_what_depends_on_it(model, name, dependent, owner_client):
    listing = f"/admin/visits/{model._meta.model_name}/"
    owner_client.get(listing)
    key = model.objects.get(name=name).pk
    by_action = owner_client.post(listing, {"action": "delete_selected", "_selected_action": [key]})
    for page in (owner_client.get(f"{listing}{key}/delete/"), by_action):
        assert (f"The audience “{dependent}”" in text_of(page), REMINDER in text_of(page)) == (True, True)


def test_deleting_an_event_asks_and_never_makes_everyone_a_drop(owner_client):
    asking = owner_client.get("/admin/visits/loggedevent/delete/?name=buy")
    assert ("The funnel “Checkout”" in text_of(asking), REMINDER in text_of(asking)) == (True, True)
    assert said(press(asking, "Yes, delete it")) == "Deleted 1 event."
    assert "there is no such event" in owner_client.get("/analytics/audience/?saved=Dropped").text
    assert "has no event “buy”" in owner_client.get("/analytics/funnels/").text


def test_admin_asks_before_changing_what_others_depend_on(owner_client):
    page = owner_client.get(f"/admin/visits/savedfunnel/{SavedFunnel.objects.get().pk}/change/")
    asking = press(page, "Save", window="1 hour")
    assert (REMINDER in text_of(asking), Funnel.open("Checkout").window) == (True, timedelta(hours=36))
    agree(asking, "Save")
    assert Funnel.open("Checkout").window == timedelta(hours=1)


@pytest.mark.parametrize(
    ("model", "typed", "cause"),
    [
        ("visits/savedfunnel", {"steps": '["signup", "byu"]'}, "There is no event 'byu'."),
        ("visits/savedfunnel", {"steps": '["signup", "buy"]', "window": "7"}, "Give a number and its unit"),
        ("visits/savedfunnel", {"steps": '["signup", "buy"]', "site": "defualt"}, "Did you mean 'default'?"),
        ("visits/savedaudience", {"parts": '[{"join": "minus", "kind": "active"}]'}, "its opposite"),
        ("visits/savedcampaign", {"from_email": "Acme, Inc."}, "needs one address"),
        ("visits/sharelink", {"site": "defualt"}, "There is no site 'defualt'."),
        ("tallyboard/apitoken", {"scope": "board_read", "target": "default"}, "There is no board 'default'."),
    ],
)
def test_admin_refuses_what_matches_nothing(model, typed, cause, owner_client):
    page = press(owner_client.get(f"/admin/{model}/add/"), "Save", name="new", **typed)
    assert cause in text_of(page)
    assert '<option value="default"' in page.text
