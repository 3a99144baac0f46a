from datetime import UTC, date, datetime
from io import StringIO

import pytest
from django.contrib.admin.models import LogEntry
from django.core.management import call_command

from tallyboard.models import ApiToken, Scope
from tests.support.internals import delete_days, open_site, sites
from tests.support.keyspace import all_keys, contents
from tests.support.traffic import FIREFOX, at, report, table
from visits.campaigns import Campaign
from visits.events import EventLog
from visits.models import SavedFunnel, ShareLink
from visits.reports.live import live_report
from visits.segments import Segment
from visits.tracking import flush, record_visit, track

pytestmark = pytest.mark.django_db

DAYS = "/admin/visits/recordedday/"
SECOND = f"{DAYS}delete_days/?site=shop&first=2025-01-02&last=2025-01-02"
YES = {"confirm": "yes"}


@pytest.fixture(autouse=True)
def three_days(redis):
    for site in ("shop", "shop.blog"):
        for day in (1, 2, 3):
            for hour, user in ((0, 7), (23, 7), (23, day)):
                record_visit(user_id=user, when=at(f"2025-01-0{day} {hour:02}:59"), site=site)
            track("signup", user_id=day, when=at(f"2025-01-0{day} 23:59:59"), site=site)
    flush()


def test_days_are_listed_and_their_hours_merged(owner_client):
    def second_day():
        row = owner_client.get(f"{DAYS}?site=shop").context["rows"][1]
        return row.day, row.hours, row.sum_of_hours, row.visitors, row.is_merged

    assert second_day() == (date(2025, 1, 2), 2, 3, 0, False)
    for _ in range(2):
        merged = owner_client.post(f"{DAYS}merge/?site=shop&day=2025-01-02", follow=True)
        assert "about 2 visitors" in merged.text
        assert second_day() == (date(2025, 1, 2), 2, 3, 2, True)
    assert owner_client.post(f"{DAYS}merge/?site=shop&day=2024-01-02").status_code == 404


def test_a_day_goes_only_after_a_preview_and_a_confirmed_post(owner_client):
    preview = {"Days": "1", "Visits": "3", "Pageviews": "3", "Logged events": "1"}
    assert owner_client.get(f"{SECOND}&confirm=yes").context["preview"] == preview
    assert owner_client.post(SECOND).context["preview"] == preview
    assert report(site="shop").pageviews == 9
    assert not LogEntry.objects.exists()

    assert owner_client.post(SECOND, YES).status_code == 302
    assert [day.pageviews for day in report(site="shop").days[:3]] == [3, 0, 3]
    assert [event.user_id for event in EventLog("shop").between("signup")] == ["1", "3"]
    assert [key for key in all_keys("tally:{shop}:*2025-01-02*") if ":visit:" not in key] == []
    assert report(site="shop.blog").pageviews == 9
    entry = LogEntry.objects.get()
    assert (entry.is_deletion(), entry.object_repr) == (True, "2025-01-02 of shop")
    assert "2025-01-02 of shop" in owner_client.get("/admin/").text


def test_a_bad_range_gets_a_message_beside_its_field(owner_client):
    page = owner_client.post(f"{DAYS}delete_days/?site=shop&first=2025-01-03&last=2025-01-01", YES)
    assert page.context["form"].errors == {"last": ["The last day is before the first."]}
    assert "YYYY-MM-DD" in owner_client.post(f"{DAYS}delete_days/?site=shop&first=x", YES).text
    assert report(site="shop").pageviews == 9


def test_visits_that_were_open_start_afresh_when_today_is_deleted():
    for visitor in "abc":
        record_visit(visitor=visitor, path="/before")
    flush()
    today = datetime.now(UTC).date()
    delete_days(today, today)
    assert live_report(open_site()).online == 0
    for visitor in "dcc":
        record_visit(visitor=visitor, path="/after")
        flush()
    assert (report().visits, report().pageviews, table("entry_page")) == (2, 3, {"/after": 2})


def test_a_deleted_days_log_can_be_imported_again(tmp_path):
    log = tmp_path / "access.log"
    line = '192.0.2.1 - - [0{}/Mar/2025:10:00:00 +0000] "GET / HTTP/1.1" 200 1 "-" "' + FIREFOX + '"\n'
    log.write_text(line.format(1) + line.format(2))
    call_command("import_log", log, stdout=StringIO())
    delete_days(date(2025, 3, 1), date(2025, 3, 1))
    assert report().pageviews == 1
    call_command("import_log", log, stdout=StringIO())
    assert (report().pageviews, report().visits) == (2, 2)


def test_deleting_a_site_leaves_nothing_of_it_and_all_of_another(owner_client):
    for site in ("shop", "shop.blog"):
        Segment("trial", site=site).add(7)
        Campaign("deal", site=site).claim(7)
        ShareLink(name="link", site=site).issue()
        SavedFunnel.objects.create(site=site, name="funnel", steps=["signup"])
        ApiToken(name="token", scope=Scope.USERS, target=site).issue()
    ApiToken(name="a board's", scope=Scope.BOARD_READ, target="shop").issue()
    other, url = contents("tally:{shop.blog}:*"), f"{DAYS}delete_site/?site=shop"
    preview = owner_client.get(url).context["preview"]
    assert (preview["Pageviews"], preview["Segments"], preview["API tokens"]) == ("9", "1", "1")

    owner_client.post(url, YES)
    assert all_keys("tally:{shop}:*") == set()
    assert list(sites()) == ["default", "shop.blog"]
    assert contents("tally:{shop.blog}:*") == other
    assert (ShareLink.objects.get().site, SavedFunnel.objects.get().site) == ("shop.blog", "shop.blog")
    assert ApiToken.objects.count() == 2
    assert LogEntry.objects.get().object_repr == "The site shop"


@pytest.mark.parametrize(
    ("url", "permission"),
    [
        (f"{DAYS}merge/?site=shop&day=2025-01-02", "visits.change_recordedday"),
        (SECOND, "visits.delete_recordedday"),
        (f"{DAYS}delete_site/?site=shop", "visits.delete_site"),
    ],
)
def test_each_action_has_its_own_permission(url, permission, staff_client):
    every = {f"visits.{name}" for name in ("change_recordedday", "delete_recordedday", "delete_site")}
    assert staff_client("visits.view_recordedday", *every - {permission}).post(url, YES).status_code == 403
    assert staff_client(permission).post(url, YES).status_code == 302


def test_with_redis_down_the_list_says_so(owner_client, redis_down):
    redis_down()
    page = owner_client.get(DAYS)
    assert (page.status_code, "Redis is not answering" in page.text) == (503, True)
