"""Synthetic traffic of the shop, from the day of the upgrade on, and on a few days long before it."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from random import Random

from visits.store.fold import catch_up
from visits.store.sites import Site
from visits.upkeep.archiving import archive_days
from visits.upkeep.periodic import look_after

from tallyboard.people import Person, erase
from tallyboard.redis.connection import get_redis
from tests import release1
from tests.release2 import RELEASE
from tests.release2.vocabulary import beacon, january
from tests.releases.browsing import browse
from tests.releases.generator.staging import configured, let_visits_end, spooled
from tests.releases.vocabulary import at, command, day
from visits.audiences import Audience
from visits.events import EventLog
from visits.tracking import flush, record_visit, track

NOW = RELEASE.now
# Retention has taken this kind from each day, and every kind that it keeps for less long.
PRUNED = {
    "days": date(2024, 6, 3),
    "users": day(8, 15),
    "breakdowns": day(9, 5),
    "events": day(10, 5),
    "hours": day(11, 10),
}
PAGES = ["/", "/", "/pricing/", "/pricing/", "/café/", "/product/1/", "/product/2/"]
ARRIVALS = [
    ("", ""),
    ("", "https://www.google.com/"),
    ("", "https://forum.example/thread"),
    ("?utm_source=newsletter&utm_medium=email&utm_campaign=winter&utm_content=top", ""),
    ("?utm_source=ads&utm_medium=cpc&utm_campaign=%3Dsale&utm_term=warm+socks", ""),
]
PLACES = [
    ("SE", "Skåne", "Malmö"),
    ("NO", "Oslo", "Oslo"),
    ("NA", "", ""),
    ("SE", "Uppsala", "Uppsala"),
    ("",) * 3,
]
LANGUAGES = ["sv-SE,sv;q=0.9", "en-GB", "nb", ""]
# Users 1 and 3 came under release 1 too, so their first visit is not known. Those from 200 are anonymous.
PEOPLE = [1, 3, *range(101, 119), *range(205, 230)]
# These come only before the upgrade, or are rare after it.
EARLY_PEOPLE = [101, *range(131, 135), *range(230, 236)]
SHOP = {"host": "shop.example"}

random = Random(2)


def upgrade(clock):
    """Go on where release 1 stopped, so that 4 November and one visit have hits of both releases."""
    clock.move_to(release1.RELEASE.now)
    command("add_site", "shop", "--host", "shop.example", "www.shop.example")
    browse("/café/", "192.0.2.201", "iphone", user=1, **SHOP)
    flush()
    # Release 1's short-lived keys were given an expiry that never comes. Here their time is up.
    redis = get_redis()
    for key in redis.keys("*"):
        if redis.ttl(key) > 10**9 and b":applied:" not in key:
            redis.delete(key)
    _shop_day(clock, day(11, 4), range(16, 21), 4)


def closed_days(clock):
    for when in PRUNED.values():
        _shop_day(clock, when, people=EARLY_PEOPLE)
    for when in (day(11, 18), day(11, 25), day(11, 30)):
        _shop_day(clock, when)
    for number in range(33):
        if (when := day(12, 1) + timedelta(number)) != day(12, 25):
            _shop_day(clock, when, count=7)
    _bots(clock, day(12, 10))
    _odd_hits(clock)
    clock.move_to(at("12-25 12:00"))
    with configured(LINK_VISITS_TO_USERS=False):
        browse("/", "192.0.2.102", user=102, event=("signup", {"plan": "free"}), **SHOP)
        browse("/pricing/", "192.0.2.103", user=103, **SHOP)
        let_visits_end()


def archive(clock):
    """Archive the shop and the docs, and change archived days. The blog stays as release 1 left it."""
    clock.move_to(NOW)
    _keep_house()
    log = EventLog()
    first, second, *_ = log.between("purchase", at("12-03 00:00"))
    log.update(first.id, {"checked": True, "plan": None})
    log.delete(second.id)
    assert erase(Person("user", "gone"))
    _keep_house()
    len(Audience.active(day(12, 1), day(12, 31)))  # It leaves a bitmap of the month.
    let_visits_end()


def open_days(clock):
    """Leave days that are folded but not archived, and days that have a journal."""
    for number in (3, 4):
        _shop_day(clock, january(number))
    _bots(clock, january(4))
    _shop_day(clock, january(6), range(1, 8), 6)
    # This day is now partly in SQL and partly in Redis.
    record_visit(user_id=104, when=at("01-01 21:45", 2026), path="/late/")
    flush()
    catch_up(Site.open("shop"))
    first, second, *_ = EventLog().between("signup", at("01-03 00:00", 2026))
    EventLog().update(first.id, {"checked": True})
    EventLog().delete(second.id)

    _shop_day(clock, january(5))
    _bots(clock, january(5))
    _shop_day(clock, january(6), range(9, 13), 6)
    clock.move_to(at("11-25 22:10"))
    _late_purchase(105, "SEK")
    let_visits_end()
    # These visits are still open when the files are made. The script has yet to report the first one's page.
    clock.move_to(NOW - timedelta(minutes=3))
    browse("/", "192.0.2.200", referer="https://www.google.com/", event=("signup", {"plan": "pro"}), **SHOP)
    browse("/pricing/", "192.0.2.201", "iphone", user=106, **SHOP)
    browse("/?utm_source=newsletter", "192.0.2.199", "chrome", **SHOP)
    flush()


def outage(clock):
    """Leave two spool files, of which Redis has already applied the first."""
    clock.move_to(NOW - timedelta(minutes=2))
    with spooled(is_applied=True):
        browse("/café/", "192.0.2.202", event=("signup", {"plan": "free"}), **SHOP)
    clock.move_to(NOW - timedelta(minutes=1))
    with spooled(is_applied=False):
        browse("/pricing/", "192.0.2.200", user=122, event=("start_trial", {"seats": 3}), **SHOP)
        browse(
            "/product/2/?utm_source=ads&utm_term=hats", "192.0.2.203", "chrome", **SHOP, **{"x-country": "NO"}
        )
        browse("/", "192.0.2.204", "bot", **SHOP)
        browse("/gone/", "192.0.2.203", "chrome", status=404, **SHOP)
        browse("/robots.txt", "192.0.2.198", "chrome", **SHOP)
        browse("/", "192.0.2.198", "chrome", **SHOP)
        beacon("pageview", "/pricing/", "192.0.2.201", "iphone", user=106)
        beacon("engagement", "/pricing/", "192.0.2.201", "iphone", user=106, e=9000)
        record_visit(visitor="reader-9", path="/new", site="docs")
        clock.move_to(at("12-12 22:10"))
        _late_purchase(107, "EUR")
        clock.move_to(NOW - timedelta(minutes=1))


def _keep_house():
    for site in map(Site.open, ("shop", "docs")):
        look_after(site)
        archive_days(site)


def _late_purchase(user, currency):
    event = ("purchase", {"plan": "pro", "revenue": Decimal("7.25"), "currency": currency})
    browse("/late/", f"192.0.2.{user}", user=user, event=event, **SHOP)


def _shop_day(clock, when, hours=range(21), count=10, people=PEOPLE):
    # More of the people come as the weeks pass, so each week has new users.
    if day(11, 4) <= when < day(12, 22):
        people = [one for one in people if not 104 + when.toordinal() - day(12, 1).toordinal() < one < 200]
    for hour in sorted(random.choices(hours, k=count)):
        clock.move_to(datetime.combine(when, time(hour, random.randrange(40)), UTC))
        _visit(clock, random.choice(people))
    browse("/", "192.0.2.99", "bot", **SHOP)
    browse("/", "192.0.2.98", purpose="prefetch", **SHOP)
    missing = random.choice(["/gone/", "/old/"])
    browse(missing, "192.0.2.97", status=404, referer="https://forum.example/a", **SHOP)
    browse("/product/9/", "192.0.2.97", status=random.choice([500, 503]), **SHOP)
    let_visits_end()


def _visit(clock, person):
    """Make one visit. Some users sign in after their first page, and some people block the script."""
    (query, referrer), is_late = random.choice(ARRIVALS), random.random() < 0.3
    who = f"192.0.2.{person}", ["firefox", "chrome", "iphone"][person % 3]
    host, has_script = "www.shop.example" if person % 7 == 0 else "shop.example", person % 4 != 0
    headers = dict(zip(("x-country", "x-region", "x-city"), PLACES[person % 5], strict=True))
    headers |= {"accept-language": LANGUAGES[person % 4], "host": host, "sec-fetch-dest": "document"}
    amount = Decimal(random.choice(["49.90", "9.99", "120.0025"]))
    events = [
        ("signup", {"plan": random.choice(["free", "pro"])}),
        ("start_trial", {"seats": random.randrange(1, 4), "annual": person % 2 == 0}),
        ("purchase", {"plan": "pro", "revenue": amount, "currency": "SEK" if person % 5 == 0 else "EUR"}),
    ][random.choice([0, 0, 1, 2]) :]
    for step in range(random.choice([1, 1, 2, 3, 4])):
        path = random.choice(PAGES) + (query if step == 0 else "")
        user = person if person < 200 and not (is_late and step == 0) else None
        event = events.pop(0) if events and random.random() < (0.7 if step else 0.2) else None
        report = partial(
            beacon, path=path, address=who[0], agent=who[1], user=user, host=host, headers=headers
        )
        # A page from the browser's cache is seen only by the script.
        if event or not (has_script and step and random.random() < 0.3):
            took = partial(clock.shift, random.choice([0.004, 0.03, 0.25, 1.5]))
            browse(path, *who, user=user, event=event, during=took, referer=referrer, **headers)
        if has_script:
            clock.shift(0.5)
            report("pageview", referrer=referrer)
        clock.shift(seconds := random.randrange(5, 200))
        if has_script and random.random() < 0.8:
            report("engagement", e=seconds * 700)
        referrer = f"http://{host}{path}"


def _bots(clock, when):
    """Make a visit that is suspected for each of four reasons, and one that its event clears."""
    clock.move_to(datetime.combine(when, time(21, 30), UTC))
    for address in ("192.0.2.90", "192.0.2.91"):
        browse("/robots.txt", address, "chrome", **SHOP)
        browse("/pricing/", address, "chrome", **SHOP)
    browse("/", "192.0.2.91", "chrome", event=("signup", {"plan": "free"}), **SHOP)
    browse("https://shop.example/", "192.0.2.92", "chrome", **SHOP)
    for address, count, pause in (
        ("192.0.2.93", 10, 20),
        ("192.0.2.94", 30 if when == january(4) else 0, 0.1),
    ):
        for number in range(count):
            browse(f"/product/{number}/", address, "chrome", **SHOP)
            clock.shift(pause)
    let_visits_end()


def _odd_hits(clock):
    clock.move_to(at("12-10 21:45"))
    beacon("pageview", "/", "192.0.2.80")
    beacon("banner shown", "/", "192.0.2.80", interactive=False)
    beacon("pageview", "/app/#/inbox", "192.0.2.81", h=1)
    clock.shift(4)
    beacon("File Download", "/app/", "192.0.2.81", props={"url": "https://shop.example/a.pdf"})
    beacon("purchase", "/app/", "192.0.2.81", revenue={"amount": "15.50", "currency": "SEK"})
    # These are the two ends of the day in Stockholm.
    for moment in ("12-09 23:00", "12-10 22:59:59.999"):
        clock.move_to(at(moment))
        record_visit(visitor=moment)
    # Two visits become one when a late hit falls between them.
    track("signup", user_id="ünï/43", when=at("12-10 10:00"), since=day(1, 2), note='a "b", c 🧦', share=0.25)
    track("start_trial", user_id="ünï/43", when=at("12-10 10:50"))
    flush()
    record_visit(user_id="ünï/43", when=at("12-10 10:25"))
    # Events of one millisecond keep the order in which they arrived.
    for name in ("signup", "start_trial", "start_trial"):
        track(name, user_id=119, when=at("12-10 15:00"))
    # A webhook's payment is a visit of its own, days after the visit that brought the user.
    record_visit(user_id=120, when=at("12-02 09:00"), path="/?utm_source=partner&utm_campaign=teams")
    track("purchase", user_id=120, when=at("12-10 03:00"), revenue=Decimal("990.00"), currency="EUR")
    track("refund", user_id=120, when=at("12-10 18:00"), revenue=Decimal("-90.00"), currency="EUR")
    record_visit(user_id="gone", when=at("12-10 11:00"), path="/pricing/")
    track("signup", user_id="gone", when=at("12-10 11:01"), email="gone@example.com")
    track("", user_id=119)  # It is left out as invalid.
    let_visits_end()
