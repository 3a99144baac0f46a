"""Reports and alerts, through a real SMTP server and a real HTTP server on loopback."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import StringIO
from types import SimpleNamespace

import pytest
from django.core.management import call_command
from django.db import connections

from tests.support.keyspace import wipe
from tests.support.mail_server import HANG_UP, mail_server
from tests.support.redis_servers import free_port
from tests.support.traffic import at, record, report
from visits.hits import ERRORS
from visits.housekeeping import periodic
from visits.ingest.sender import Sender
from visits.models import Alert, MailReport, Notification
from visits.notes import add_note
from visits.notifications.schedule import notify

pytestmark = pytest.mark.django_db

NOON = at("2025-06-04 12:00")  # A Wednesday.
MONDAY = at("2025-06-09 08:00")
WEEK = timedelta(days=7)
ALL_KINDS = dict.fromkeys(["spike", "drop", "silence", "errors"], "on")


@pytest.fixture(autouse=True)
def clock(time_machine):
    time_machine.move_to(NOON)
    return time_machine


@pytest.fixture
def hook():
    """A webhook, whose `answers` are used up in turn. None never finishes its answer."""
    state, ended = SimpleNamespace(posts=[], answers=[]), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            state.posts.append((self.path, self.headers["Idempotency-Key"], body))
            if status := state.answers.pop(0) if state.answers else 200:
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                return
            try:
                while not ended.wait(0.05):
                    self.wfile.write(b"H")
            except OSError:
                pass

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}/hook?key=secret"
        yield state
        ended.set()
        server.shutdown()


def usual_weeks(visits=30):
    for back in (1, 2, 3):
        record(visits, when=NOON - WEEK * back + timedelta(minutes=10))


def spike(clock, **alert):
    """It is due once this returns."""
    usual_weeks()
    made = Alert.objects.create(**alert)
    record(120, when=NOON + timedelta(minutes=10))
    clock.move_to(NOON + timedelta(minutes=66))
    return made


def states():
    return sorted(Notification.objects.values_list("state", flat=True))


def test_the_weekly_mail_has_the_figures_their_change_and_what_moved(clock, configure):
    configure(PUBLIC_URL="https://stats.example.com")
    record(1, when=NOON - 2 * WEEK)  # So that all of the week before was recorded.
    record(40, when=NOON - WEEK, path="/old/")
    record(50, when=NOON, path="/<b>/", referrer="https://news.ycombinator.com/")
    add_note("Launched <v2>")
    MailReport.objects.create(recipients="ana@example.com\nbo@example.com")
    with mail_server() as mailbox:
        for now in (MONDAY - timedelta(minutes=1), MONDAY, MONDAY + timedelta(days=6)):
            clock.move_to(now)
            periodic.run_if_due()
            assert len(mailbox.received) == (0 if now < MONDAY else 2)
    mail = mailbox.messages[0]
    text, html = (mail.get_body([kind]).get_content() for kind in ("plain", "html"))
    assert (sorted(mailbox.received), mail["Subject"].strip()) == (
        ["ana", "bo"],
        "default, 2 Jun – 8 Jun 2025: 50 visits (↑ 25%)",
    )
    for expected in (
        "Visits: 50 (↑ 25%)",
        "Source: Hacker News: 50 (↑ 50)",
        "Page: /old/: 0 (↓ 40)",
        "Launched <v2>",
    ):
        assert expected in text
    assert "https://stats.example.com/analytics/?site=default&from=2025-06-02&to=2025-06-08" in text
    assert ("/&lt;b&gt;/" in html, "<v2>" in html) == (True, False)


def test_a_monthly_mail_follows_the_sites_zone_and_says_when_nothing_was_counted(clock, configure):
    configure(TIME_ZONE="Asia/Tokyo")
    MailReport.objects.create(recipients="ana@example.com", unit="month")
    with mail_server() as mailbox:
        clock.move_to(at("2025-06-30 22:59"))
        assert not notify()
        clock.move_to(at("2025-06-30 23:00"))
        call_command("housekeeping", stdout=StringIO(), stderr=StringIO())
    [mail] = mailbox.messages
    assert mail["Subject"] == "default, Jun 2025: 0 visits"
    assert "No visit was counted" in mail.get_body(["plain"]).get_content()


@pytest.mark.django_db(transaction=True)
def test_each_goes_out_once_however_many_workers_run(clock, hook):
    MailReport.objects.create(recipients="ana@example.com\nbo@example.com", covered_until=NOON - WEEK)
    spike(clock, recipients="cy@example.com", webhook=hook.url)
    together = threading.Barrier(6)

    def work(_):
        together.wait()
        try:
            notify()
        finally:
            connections.close_all()

    with mail_server() as mailbox, ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    assert (sorted(mailbox.received), len(hook.posts), states()) == (["ana", "bo", "cy"], 1, ["sent"] * 4)


def test_an_alert_waits_for_its_hour_and_is_not_repeated_while_it_lasts(clock, hook):
    usual_weeks()
    for back in (1, 2, 3):
        record(30, when=NOON - WEEK * back + timedelta(minutes=70))
    Alert.objects.create(webhook=hook.url)
    for minutes in (10, 70):
        record(120, when=NOON + timedelta(minutes=minutes))
    for minutes, told in ((62, 0), (66, 1), (126, 1)):
        clock.move_to(NOON + timedelta(minutes=minutes))
        notify()
        assert len(hook.posts) == told
    [(path, _, body)] = hook.posts
    assert (path, body["kind"], body["count"], body["usual"]) == ("/hook?key=secret", "spike", 120, 30)
    assert body["start"] == "2025-06-04T12:00:00+00:00"


@pytest.mark.parametrize(
    ("visits", "errors", "subject"),
    [(0, 0, "no visits"), (5, 0, "a drop in visits"), (30, 25, "a rise in server errors"), (30, 3, None)],
)
def test_each_kind_is_found_in_what_was_recorded(clock, visits, errors, subject):
    usual_weeks()
    Alert.objects.create(recipients="ana@example.com")
    record(visits, when=NOON + timedelta(minutes=10))
    batch = (sender := Sender()).new_batch("default")
    for hour, count in ((-1, 100), (0, errors)):
        batch.tally(NOON.timestamp() + 3600 * hour + 1000, ERRORS, "/pay/", "500", count)
    sender.send(batch)
    clock.move_to(NOON + timedelta(minutes=66))
    with mail_server() as mailbox:
        notify()
    assert [mail["Subject"] for mail in mailbox.messages] == [f"default: {subject}"] * bool(subject)
    call_command("replay_alerts", stdout=(said := StringIO()))
    assert said.getvalue().endswith(f"Alerts: {1 + (visits < 30)}.\n")  # The hour before had errors.


def test_a_kind_that_is_not_ticked_is_not_told(clock):
    spike(clock, recipients="ana@example.com", spike=False)
    assert not notify()


def test_hits_in_a_spool_are_not_taken_for_silence(clock, configure, redis_server, redis_down):
    usual_weeks()
    Alert.objects.create(recipients="ana@example.com")
    redis_down()
    record(30, when=NOON + timedelta(minutes=10))
    configure(REDIS_URL=redis_server.url)
    clock.move_to(NOON + timedelta(minutes=66))
    notify()
    assert report("from=2025-06-04").visits == 30
    notify()
    assert (states(), Alert.objects.get().covered_until) == ([], NOON + timedelta(hours=1))


@pytest.mark.parametrize(
    ("command", "reply", "first", "later"),
    [
        ("RCPT", "451 4.7.1 Try later", "waiting", "sent"),
        ("MAIL", "550 5.7.1 Not you", "waiting", "sent"),
        ("RCPT", "550 5.1.1 No such user", "failed", "failed"),
        ("DATA", HANG_UP, "unconfirmed", "unconfirmed"),
    ],
)
def test_only_a_mail_that_has_surely_not_left_is_tried_again(clock, command, reply, first, later):
    spike(clock, recipients="ana@example.com")
    with mail_server(lambda asked, *_: reply if asked == command else None):
        notify()
    assert states() == [first]
    with mail_server() as mailbox:
        assert not notify()
        clock.shift(timedelta(minutes=2))
        notify()
    assert (states(), len(mailbox.received)) == ([later], later == "sent")


@pytest.mark.parametrize(
    ("answers", "state", "posts"),
    [([503, 200], "sent", 2), ([500], "failed", 1), ([302], "failed", 1), ([None], "unconfirmed", 1)],
)
def test_a_webhooks_failure_is_on_record_without_its_address(
    clock, hook, monkeypatch, caplog, answers, state, posts
):
    monkeypatch.setattr("visits.notifications.webhook.SECONDS", 0.5)
    spike(clock, webhook=hook.url)
    hook.answers += answers
    for _ in range(3):
        notify()
        clock.shift(timedelta(minutes=6))
    assert (states(), len(hook.posts), len({key for _, key, _ in hook.posts})) == ([state], posts, 1)
    assert "secret" not in caplog.text + Notification.objects.get().reason


def test_a_webhook_that_cannot_be_reached_is_given_up_in_the_end(clock):
    spike(clock, webhook=f"http://127.0.0.1:{free_port()}/", silence=False)
    for _ in range(8):
        notify()
        clock.shift(timedelta(hours=7))
    assert "It was tried 7 times" in Notification.objects.get(state="failed").reason


@pytest.mark.django_db(transaction=True)
def test_hits_are_recorded_while_a_webhook_hangs(clock, hook, monkeypatch):
    monkeypatch.setattr("visits.notifications.webhook.SECONDS", 1.5)
    spike(clock, webhook=hook.url)
    hook.answers.append(None)
    with ThreadPoolExecutor() as pool:
        housekeeping = pool.submit(lambda: (periodic.run_if_due(), connections.close_all()))
        while not hook.posts and not housekeeping.done():
            time.sleep(0.01)
        record(3, path="/meanwhile/")
        assert (report("page=/meanwhile/").visits, states()) == (3, ["unconfirmed"])
        housekeeping.result()


def test_a_restore_sends_nothing_again(clock, tmp_path):
    MailReport.objects.create(recipients="ana@example.com")
    Alert.objects.create(recipients="ana@example.com")
    add_note("Kept")
    call_command("backup", tmp_path / "backup", stdout=StringIO())
    clock.move_to(MONDAY)
    with mail_server() as mailbox:
        notify()
        wipe()
        call_command("restore", tmp_path / "backup", stdout=StringIO())
        notify()
        clock.shift(WEEK)
        notify()
    assert [mail["Subject"][9:15] for mail in mailbox.messages] == ["2 Jun ", "9 Jun "]
    assert Alert.objects.count() == 1


def test_only_a_superuser_sets_or_sees_a_webhook(owner_client, staff_client, hook):
    form = {"site": "default", "recipients": "Ana <ana@example.com>; bo@example.com,", **ALL_KINDS}
    staff = staff_client("visits.add_alert", "visits.change_alert")
    assert staff.post("/admin/visits/alert/add/", form | {"webhook": hook.url}).status_code == 302
    alert = Alert.objects.get()
    assert (alert.webhook, alert.recipients) == ("", "ana@example.com\nbo@example.com")
    page = f"/admin/visits/alert/{alert.pk}/change/"
    owner_client.post(page, form | {"webhook": hook.url})
    staff.post(page, form | {"webhook": "http://127.0.0.1:1/"})
    assert Alert.objects.get().webhook == hook.url
    assert "secret" not in staff.get(page).text + staff.get("/admin/visits/alert/").text


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"recipients": "ana"}, "is not an e-mail address"),
        ({"recipients": ""}, "Give an address, or a webhook"),
        ({"recipients": "Bo@example.com"}, "would get it twice"),
        ({"webhook": "https://example.com/hook"}, "would be called twice"),
        ({"webhook": "file:///etc/hosts"}, "looks like https://"),
        ({"webhook": "https://a:b@example.com/"}, "user and password"),
        ({"site": "shop"}, "no site"),
        (dict.fromkeys(ALL_KINDS, ""), "Tick at least one"),
    ],
)
def test_a_bad_form_names_its_cause(owner_client, change, cause):
    Alert.objects.create(recipients="bo@example.com", webhook="https://example.com/hook")
    form = {"site": "default", "recipients": "ana@example.com", **ALL_KINDS, **change}
    assert cause in owner_client.post("/admin/visits/alert/add/", form).text
    assert Alert.objects.count() == 1


def test_admin_sends_a_test_and_the_latest_report_and_says_what_came_of_them(owner_client, hook):
    hook.answers.append(404)
    alert = Alert.objects.create(recipients="ana@example.com", webhook=hook.url)
    weekly = MailReport.objects.create(recipients="bo@example.com")
    with mail_server() as mailbox:
        said = "".join(
            owner_client.post(
                f"/admin/visits/{model}/", {"action": action, "_selected_action": row.pk}, follow=True
            ).text
            for model, action, row in (("alert", "send_test", alert), ("mailreport", "send_latest", weekly))
        )
    assert mailbox.received == ["ana", "bo"]
    for expected in (
        "to ana@example.com",
        "The webhook answered 404",
        "2025-06-09 08:00 UTC",
        "3 weeks to compare",
    ):
        assert expected in said
    assert "answered 404" in owner_client.get("/admin/visits/notification/").text
    assert owner_client.post(f"/admin/visits/alert/{alert.pk}/delete/", {"post": "yes"}).status_code == 302
    assert Notification.objects.get().report == weekly
