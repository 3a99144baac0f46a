"""Server and script, and anonymous and signed-in hits, make the same visits whichever is heard first."""

import random
from itertools import permutations

import pytest

from tallyboard.people import Person, erase
from tests.support.internals import open_site, settle, site_keys
from tests.support.traffic import at, report, table
from visits.hits import Hit, HitFlag, Origin, Software
from visits.ingest.sender import Sender
from visits.reports.live import live_report

pytestmark = pytest.mark.django_db

NOON = at("2025-03-01 12:00").timestamp()
SERVER, SCRIPT = HitFlag.SERVER, HitFlag.SCRIPT


def hit(seconds, page="/", signs=SERVER, user="", source="Direct", browser="b", **more):
    visitor = f"u:{user}" if user else f"v-{browser}"
    return Hit(
        NOON + seconds,
        visitor,
        browser,
        user,
        page,
        "",
        Origin(source, ""),
        Software(),
        "",
        signs=signs,
        **more,
    )


def send(*batches, site="default", settles=False):
    for hits in batches:
        batch = (sender := Sender()).new_batch(site)
        batch.hits = list(hits)
        sender.send(batch)
        if settles:
            settle(site)


def in_every_order(*hits):
    """Yields the name of a site for each way in which they can arrive."""
    send(hits, site="at-once")
    yield "at-once"
    for number, order in enumerate(permutations(hits)):
        send(*([one] for one in order), site=f"order-{number}", settles=number % 2)
        yield f"order-{number}"


def figures(site="default"):
    counted = report(site=site)
    return counted.visits, counted.visitors, counted.pageviews


def test_a_sign_up_keeps_its_source_and_is_one_visitor():
    hits = [
        hit(0, "", HitFlag.PRE_VISIT, source="letter"),
        hit(1, "/deals/"),
        hit(20, "", user="ann", event="signup"),
        hit(21, "/app/", user="ann"),
    ]
    for site in in_every_order(*hits):
        assert figures(site) == (1, 1, 2)
        assert table("entry_page", "source=letter&event=signup", site) == {"/deals/": 1}


def test_signing_out_starts_a_visit():
    for site in in_every_order(hit(0), hit(5, user="ann"), hit(9, "/bye/")):
        visits, _, pageviews = figures(site)
        # Unless both anonymous hits came first, and were one visit by then.
        assert (visits, pageviews) == (1 if site in ("order-1", "order-4") else 2, 3)
    send([hit(9, "/bye/")], [hit(5, user="ann")])
    assert figures() == (2, 2, 2)


def test_a_report_without_cookies_joins_the_users_visit():
    hits = [hit(0, user="ann"), hit(1, signs=SCRIPT), hit(30, "/b", user="ann"), hit(31, "/b", SCRIPT)]
    for site in in_every_order(*hits):
        assert figures(site) == (1, 1, 2)


def test_an_erased_user_is_not_brought_back_by_their_browser(redis):
    send([hit(5, user="ann")])
    erase(Person("user", "ann"))
    send([hit(0), hit(6, signs=SCRIPT)])
    assert (report().users, redis.hlen(site_keys().user_numbers)) == (0, 0)


@pytest.mark.parametrize("seed", range(8))
def test_pages_counted_equal_pages_opened(seed):
    rng, hits, opened, scripted = random.Random(seed), [], [], 0
    for browser in map(str, range(12)):
        runs_script, clock = rng.random() < 0.7, 0.0
        scripted += runs_script
        for _ in range(rng.randint(1, 15)):
            clock += rng.uniform(3, 60)
            opened.append(page := rng.choice(["/", "/a", "/b"]))
            if not runs_script or rng.random() < 0.7:  # Or else it came from a cache.
                hits.append(hit(clock, page, browser=browser))
            if runs_script:  # Another host's clock may be behind.
                hits.append(hit(clock + rng.uniform(-1, 1), page, SCRIPT, browser=browser))
    rng.shuffle(hits)
    send(*(hits[start : start + 7] for start in range(0, len(hits), 7)), settles=True)
    counted = report()
    assert (counted.visits, counted.script_share) == (12, scripted / 12)
    assert {row.value: row.pageviews for row in counted.breakdowns["page"]} == {
        page: opened.count(page) for page in opened
    }


def test_a_route_in_the_fragment_names_the_page_that_the_server_saw():
    send([hit(0), hit(1, "/#/home", SCRIPT), hit(9, "/#/cart", SCRIPT)])
    assert (table("page"), table("entry_page")) == ({"/#/home": 1, "/#/cart": 1}, {"/#/home": 1})


def test_engagement_is_time_and_no_hit():
    engaged = SCRIPT | HitFlag.ENGAGEMENT
    send([hit(0, signs=SCRIPT), hit(20, signs=engaged, engaged=15_000)], [hit(1)], settles=True)
    send([hit(90, signs=engaged, engaged=5_000), hit(91, "/never-seen", engaged, engaged=9_000)])
    send([hit(5, signs=engaged, browser="nobody", engaged=9_000), hit(4000, signs=engaged, engaged=9_000)])
    counted = report()
    assert (*figures(), counted.bounce_rate, counted.engaged_seconds) == (1, 1, 1, 1, 20)
    assert (table("event"), counted.visit_seconds) == ({}, 1)


@pytest.mark.parametrize(("signs", "bounce_rate"), [(SCRIPT, 0), (SCRIPT | HitFlag.PASSIVE, 1)])
def test_an_event_that_the_reader_did_not_cause_leaves_a_bounce(signs, bounce_rate):
    send([hit(0, signs=SCRIPT), hit(1, "", signs, event="shown")])
    assert report().bounce_rate == report("event=shown").bounce_rate == bounce_rate


def test_live_counts_a_page_once_and_no_suspected_bot(time_machine):
    time_machine.move_to(NOON + 30)
    send([hit(0)], [hit(1, signs=SCRIPT)], [hit(2, "/x", SERVER | HitFlag.ROBOTS, browser="bot")])
    live = live_report(open_site())
    assert (live.online, sum(live.pageviews_by_minute), [one.page for one in live.pages]) == (1, 1, ["/"])
