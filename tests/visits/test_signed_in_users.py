"""How a request's user is found, and what signing in does to a visit."""

import pytest
from django.contrib.auth.backends import ModelBackend
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone

from tests.support.internals import open_site
from tests.support.traffic import FIREFOX, report, table
from visits.ingest.writer import writer
from visits.reports.live import live_report
from visits.tracking import flush

pytestmark = [pytest.mark.django_db, pytest.mark.urls("tests.support.host_urls")]


@pytest.mark.parametrize("path", ["/page/", "/async/"])
def test_a_user_counts_when_the_view_never_looks(browser, owner, path, django_assert_num_queries):
    browser.force_login(owner)
    with django_assert_num_queries(0):
        browser.get(path)
    assert report().users == 1


@pytest.mark.parametrize("path", ["/greeting/", "/async-greeting/"])
def test_a_user_whom_the_view_loaded_costs_no_query(browser, owner, path, django_assert_num_queries):
    browser.force_login(owner)
    browser.get(path)
    with django_assert_num_queries(0):
        flush()
    assert report().users == 1


def sign_in_and_view(users, backend=None):
    for user in users:
        client = Client(headers={"User-Agent": FIREFOX})
        client.force_login(user, backend)
        client.get("/page/")


def test_many_sessions_take_two_queries(settings, django_user_model, django_assert_num_queries):
    settings.SESSION_ENGINE = "django.contrib.sessions.backends.db"
    users = [django_user_model.objects.create_user(f"user{number}") for number in range(12)]
    sign_in_and_view(users)
    users[0].delete()
    django_user_model.objects.filter(pk=users[1].pk).update(is_active=False)
    Session.objects.filter(pk=writer.queue[2][4][3]).update(expire_date=timezone.now())
    with django_assert_num_queries(2):
        flush()
    assert (report().users, report().pageviews) == (9, 12)


@pytest.mark.parametrize("engine", ["db", "cached_db", "cache", "signed_cookies"])
def test_each_session_engine_and_a_backend_of_the_host_name_their_users(settings, django_user_model, engine):
    settings.SESSION_ENGINE = f"django.contrib.sessions.backends.{engine}"
    settings.AUTHENTICATION_BACKENDS = [f"{__name__}.StaffOnlyBackend"]
    sign_in_and_view(django_user_model.objects.create_user(str(n), is_staff=n > 0) for n in range(3))
    assert (report().users, report().pageviews) == (2, 3)


class StaffOnlyBackend(ModelBackend):
    def get_user(self, user_id):
        user = super().get_user(user_id)
        return user if user.is_staff else None


def test_an_unreadable_session_costs_no_other_its_user(browser, owner, caplog):
    sign_in_and_view([owner])
    browser.force_login(owner)
    session = browser.session
    session["_auth_user_id"] = "not a number"
    session.save()
    browser.get("/page/")
    assert (report().users, report().pageviews) == (1, 2)
    assert caplog.text.count("Sessions cannot be read") == 1


def test_a_session_from_before_a_password_change_is_anonymous_and_left_alone(browser, owner):
    browser.force_login(owner)
    owner.set_password("another")
    owner.save()
    browser.get("/page/")
    assert (report().users, report().pageviews) == (0, 1)
    assert "_auth_user_id" in browser.session


def test_signing_in_continues_the_visit_and_keeps_its_source(browser):
    browser.get("/page/", headers={"Referer": "https://duckduckgo.com/"})
    flush()
    browser.post("/sign-up/")
    browser.get("/greeting/")
    counted = report()
    assert (counted.visits, counted.visitors, counted.users, counted.pageviews) == (1, 1, 1, 2)
    assert table("source", "event=signup") == {"DuckDuckGo": 1}
    assert live_report(open_site()).online == 1


def test_two_users_of_one_browser_have_a_visit_each(browser, owner, django_user_model):
    for user in (owner, django_user_model.objects.create_user("other")):
        browser.force_login(user)
        browser.get("/greeting/")
    assert report().visits == 2
