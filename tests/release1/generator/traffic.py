"""Synthetic traffic: a shop in Stockholm, and a blog in New York. Each has a day of 25 hours."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from random import Random

from django.core.management import call_command

from tests.release1 import RELEASE
from tests.releases.browsing import browse
from tests.releases.generator.staging import configured, let_visits_end, spooled
from tests.releases.scene import AGENTS
from tests.releases.vocabulary import at, day, import_log
from visits.audiences import Audience
from visits.events import EventLog
from visits.tracking import flush, record_visit, track

DATA, NOW = RELEASE.data, RELEASE.now

# By NOW, retention has deleted the first, and taken ever less from the others.
OLD_DAYS = [date(2024, 1, 15), date(2024, 10, 26), day(8, 20), day(9, 10), day(9, 28)]
PAGES = ["/", "/", "/pricing/", "/pricing/", "/café/", "/product/1/", "/product/2/"]
ARRIVALS = [
    ("", ""),
    ("", "https://www.google.com/"),
    ("", "https://forum.example/thread"),
    ("?utm_source=newsletter&utm_medium=email&utm_campaign=autumn", ""),
    ("?utm_source=ads&utm_medium=cpc&utm_campaign=%3Dsale", ""),
]

random = Random(1)


def folded_days(clock):
    for when in [*OLD_DAYS, *(day(10, 20) + timedelta(number) for number in range(14))]:
        _shop_day(clock, when)
        if when == day(10, 26):
            _odd_hits(clock)
        let_visits_end()
    with configured(TIME_ZONE="America/New_York"):
        _blog(clock)
    call_command("housekeeping")
    len(Audience.active(day(10, 1), day(10, 31)))  # It leaves a bitmap of the month.
    first, second, *_ = EventLog().between("purchase")
    EventLog().update(first.id, {"refunded": True, "plan": None})
    EventLog().delete(second.id)
    let_visits_end()


def unfolded_days(clock):
    """4 November and 26 October have a journal on top of a fold. 3 November has only a journal."""
    _shop_day(clock, day(11, 4), hours=range(1, 8))
    call_command("housekeeping")
    _shop_day(clock, day(11, 3))
    _shop_day(clock, day(11, 4), hours=range(9, 13))
    record_visit(user_id=21, when=at("10-26 09:00"), path="/pricing/")
    record_visit(visitor="reader-1", when=at("11-04 03:00"), path="/new", site="blog")
    let_visits_end()
    # These visits are still open at NOW.
    clock.move_to(NOW - timedelta(minutes=3))
    browse("/", "192.0.2.200", referer="https://www.google.com/", event=("signup", {"plan": "pro"}))
    browse("/pricing/", "192.0.2.201", "iphone", user=1)
    flush()


def outage(clock):
    """Two spool files. Redis has already applied the first, as when a process dies before deleting it."""
    clock.move_to(NOW - timedelta(minutes=2))
    with spooled(is_applied=True):
        browse("/café/", "192.0.2.202", event=("signup", {"plan": "free"}))

    clock.move_to(NOW - timedelta(minutes=1))
    with spooled(is_applied=False):
        browse("/pricing/", "192.0.2.200", user=22, event=("start_trial", {"seats": 3}))
        browse("/product/2/?utm_source=ads&utm_medium=cpc", "192.0.2.203", "chrome", **{"x-country": "NO"})
        browse("/", "192.0.2.204", "bot")
        browse("/gone/", "192.0.2.203", "chrome", status=404)
        track("purchase", user_id=2, when=at("10-26 12:00"), revenue=Decimal("7.25"))
        record_visit(visitor="reader-9", path="/new", site="blog")


def _shop_day(clock, when, hours=range(21)):
    for hour in sorted(random.choices(hours, k=len(hours) // 2)):
        clock.move_to(datetime.combine(when, time(hour, random.randrange(40)), UTC))
        _visit(clock, random.randrange(1, 31))
    browse("/", "192.0.2.99", "bot")
    browse("/", "192.0.2.98", purpose="prefetch")
    browse(random.choice(["/gone/", "/old/"]), "192.0.2.97", status=404, referer="https://forum.example/a")
    browse("/product/9/", "192.0.2.97", status=random.choice([500, 503]))
    flush()


def _visit(clock, person):
    """The first 20 people are users. Some of them sign in only after their first page."""
    query, referrer = random.choice(ARRIVALS)
    user, is_late = person if person <= 20 else None, random.random() < 0.3
    headers = {"x-country": ["SE", "NO", "BR", "SE", ""][person % 5], "referer": referrer}
    events = [
        ("signup", {"plan": random.choice(["free", "pro"])}),
        ("start_trial", {"seats": random.randrange(1, 4), "annual": person % 2 == 0}),
        ("purchase", {"plan": "pro", "revenue": Decimal(random.choice(["49.90", "9.99"]))}),
    ][random.choice([0, 0, 1, 2]) :]
    for step in range(random.choice([1, 1, 2, 3, 4])):
        browse(
            random.choice(PAGES) + (query if step == 0 else ""),
            f"192.0.2.{person}",
            ["firefox", "chrome", "iphone"][person % 3],
            user=None if is_late and step == 0 else user,
            event=events.pop(0) if events and random.random() < (0.6 if step else 0.15) else None,
            during=partial(clock.shift, random.choice([0.004, 0.03, 0.25])),
            **headers,
        )
        clock.shift(random.randrange(5, 200))


def _odd_hits(clock):
    clock.move_to(at("10-26 23:30"))
    # Both of the hours that the clock calls 02:00, and the day's two ends.
    for moment in ("10-25 22:00", "10-26 00:30", "10-26 01:30", "10-26 22:59:59"):
        record_visit(visitor=moment, when=at(moment))
    # Two visits, until a late hit between them makes them one.
    track("signup", user_id="ünï/42", when=at("10-26 10:00"), since=day(1, 2), note='a "b", c')
    track("start_trial", user_id="ünï/42", when=at("10-26 10:50"))
    flush()
    record_visit(user_id="ünï/42", when=at("10-26 10:25"))
    track("signup", user_id="erased", when=at("10-26 11:00"))
    # Events of one millisecond keep the order in which they arrived.
    for name in ("signup", "start_trial", "purchase", "purchase"):
        track(name, user_id=19, when=at("10-26 15:00"))
    flush()


def _blog(clock):
    clock.move_to(at("11-03 06:00"))
    for number, hour in enumerate([-20, 3, 4, 5, 6, 6, 15, 28, 29]):
        when = at("11-02 00:30") + timedelta(hours=hour)
        record_visit(visitor=f"reader-{number % 4}", when=when, path=f"/post-{number % 2}", site="blog")
        track("comment", user_id=number % 3 + 1, when=when, site="blog", words=number)
    flush()
    lines = [_log_line(number) for number in range(16)]
    first = [*lines[:12], lines[0], "not a line of a log"]
    (DATA / "access.log").write_text("\n".join([*first, ""]))
    (DATA / "access-grown.log").write_text("\n".join([*first, *lines[12:], ""]))
    assert import_log("access.log")["counted"]


def _log_line(number):
    when = f"{30 + number // 8}/Oct/2025:{10 + number % 8}:05:00 -0400"
    path, status = ["/", "/post-0", "/post-1", "/style.css"][number % 4], 404 if number == 6 else 200
    referrer, agent = ["blog", "forum"][number % 2], AGENTS["bot" if number == 5 else "firefox"]
    request = f'"GET {path} HTTP/1.1" {status} 512 "https://{referrer}.example/" "{agent}"'
    return f"198.51.100.{number % 5} - - [{when}] {request}"
