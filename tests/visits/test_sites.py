"""Adding a site and changing its hosts, by the command and by the form."""

import re
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.core.management import CommandError
from hypothesis import given
from hypothesis import strategies as st

from tallyboard import data_loss
from tallyboard.errors import InvalidInput
from tests.support.commands import add_site, run
from tests.support.forms import press
from tests.support.internals import open_site, sites
from tests.support.keyspace import contents
from tests.support.traffic import at, record, report
from visits.host_lists import MAX_HOSTS, parse_hosts
from visits.host_names import bare_host
from visits.housekeeping.deletion import delete_site
from visits.stats import Stats

pytestmark = pytest.mark.django_db

EDIT = "/analytics/site/edit/?site=shop"


def test_the_command_takes_hosts_after_one_option_or_several():
    words = "shop --host a.example https://www.B.example:8443/ --host bücher.example --time-zone asia/tokyo"
    assert run("add_site", *words.split()) == (
        "Added the site shop. Host names: a.example, b.example, xn--bcher-kva.example. "
        "Time zone: Asia/Tokyo.\n"
    )
    assert sites() == {"default": (), "shop": ("a.example", "b.example", "xn--bcher-kva.example")}


@pytest.mark.parametrize(
    ("typed", "hosts"),
    [
        ("https://www.Example.com/", "example.com"),
        ("HTTP://example.com:8000/blog/?tags=a,b#top, //b.example", "example.com b.example"),
        (
            "\ufeffa.example,b.example;\r\n\r\n c.example\u00a0d.example, ",
            "a.example b.example c.example d.example",
        ),
        ("example.com WWW.EXAMPLE.COM example.com. example.com:443", "example.com"),
        ("\"a.example\", 'b.example'", "a.example b.example"),
        ("Bücher.example xn--bcher-kva.example www.bücher.example", "xn--bcher-kva.example"),
        ("straße.example", "xn--strae-oqa.example"),
        ("localhost:8000 127.0.0.1 http://[::1]:8000/ 0:0::1", "localhost 127.0.0.1 [::1]"),
        ("wiki\nexample.com", "wiki example.com"),
    ],
)
def test_hosts_are_understood_as_people_paste_them(typed, hosts):
    assert parse_hosts(typed) == tuple(hosts.split())


@given(st.text() | st.text("aw1.:/[]-*,ü%@ \n"))
def test_any_text_is_refused_or_gives_hosts_that_a_request_can_match(typed):
    try:
        hosts = parse_hosts(typed)
    except InvalidInput:
        return
    assert tuple(map(bare_host, hosts)) == hosts == parse_hosts(hosts)


@pytest.mark.parametrize(
    ("name", "hosts", "zone", "cause"),
    [
        ("blog", "ok.example *.example.com", None, "'*.example.com' is a wildcard"),
        ("blog", ".example.com", None, "is a wildcard"),
        ("blog", "my new blog", None, "'my' is not a host name"),
        ("blog", "a..example", None, "is not a host name"),
        ("blog", "a_b.example", None, "is not a host name"),
        ("blog", "ftp://example.com", None, "is not a host name"),
        ("blog", "https://", None, "is not a host name"),
        ("blog", "300.1.1.1", None, "is not a host name"),
        ("blog", f"{'a' * 64}.example", None, "is not a host name"),
        ("blog", "https://ana:secret@example.com", None, "has no @"),
        ("blog", " , ", None, "at least one host name"),
        ("blog", "ok.example https://WWW.shop.example", None, "shop.example belongs to the site 'shop'"),
        ("default", "shop.example", "Asia/Tokyo", "belongs to the site 'shop'"),
        ("blog", "ok.example", "Mars/Olympus", "'Mars/Olympus' is not a time zone"),
        ("my blog", "ok.example", None, "no spaces. Try 'my-blog'"),
        ("a:b", "ok.example", None, "not a site name"),
        ("", "ok.example", None, "not a site name"),
        ("Shop", "ok.example", None, "There is a site 'shop' already"),
        ("DEFAULT", "ok.example", None, "There is a site 'default' already"),
        pytest.param("blog", "a.example " * 20_000, None, "too long", id="a long text"),
        pytest.param(
            "shop", [f"{n}.example" for n in range(MAX_HOSTS)], None, "these are 101", id="one too many"
        ),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(name, hosts, zone, cause):
    add_site("shop", ["shop.example"])
    before = contents("tally:*"), sites()
    with pytest.raises(CommandError, match=re.escape(cause)):
        add_site(name, [hosts] if isinstance(hosts, str) else hosts, zone)
    assert (contents("tally:*"), sites()) == before


def test_a_site_that_exists_gains_hosts_and_keeps_its_zone():
    add_site("shop", ["a.example"], "Asia/Tokyo")
    assert add_site("shop", ["b.example"]) == (
        "Changed the site shop. Host names: a.example, b.example. Time zone: Asia/Tokyo.\n"
    )
    assert add_site("shop", ["www.a.example"]).startswith("The site shop is unchanged.")


def test_the_site_of_the_settings_gets_hosts_and_still_follows_their_zone(configure):
    add_site("default", ["a.example"])
    configure(TIME_ZONE="Asia/Tokyo")
    assert (sites()["default"], report().time_zone) == (("a.example",), "Asia/Tokyo")


def test_days_begin_in_the_chosen_zone_and_nothing_warns_of_it():
    add_site("shop", ["a.example"], "Asia/Tokyo")
    record(1, site="shop", when=at("2025-06-01 20:00"))
    counted = report(site="shop")
    assert ([str(day.date) for day in counted.days if day.visits], counted.notices) == (["2025-06-02"], [])


def test_a_site_with_data_keeps_its_zone_and_says_so():
    record(1, site="shop")
    said = run("add_site", "shop", "--host", "a.example", "--time-zone", "Asia/Tokyo")
    assert "has data, so it stays in UTC" in said
    assert (sites()["shop"], report(site="shop").time_zone) == (("a.example",), "UTC")


def at_once(work, count=8):
    """What each one returned, or its refusal."""
    barrier = Barrier(count)

    def attempt(number):
        barrier.wait()
        try:
            return work(number)
        except CommandError as error:
            return error

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(attempt, range(count)))


def test_of_several_people_at_once_one_gets_a_host():
    outcomes = at_once(lambda number: add_site(f"site{number}", ["a.example"]))
    assert sum(isinstance(one, CommandError) for one in outcomes) == 7
    assert (sum(map(bool, sites().values())), len(sites())) == (1, 2)


def test_several_people_at_once_lose_no_host():
    outcomes = at_once(lambda number: add_site("shop", [f"{number}.example"]))
    assert (sum(one.startswith("Added") for one in outcomes), len(sites()["shop"])) == (1, 8)


def test_a_change_keeps_what_others_did_since_the_hosts_were_seen(owner_client):
    add_site("shop", ["a.example b.example c.example"])
    theirs, mine = owner_client.get(EDIT), owner_client.get(EDIT)
    press(theirs, "Save site", hosts="a.example b.example theirs.example")
    press(mine, "Save site", hosts="b.example c.example mine.example")
    assert sites()["shop"] == ("b.example", "mine.example", "theirs.example")


def test_the_command_explains_an_outage(redis_down):
    redis_down()
    with pytest.raises(CommandError, match="Redis is not answering"):
        run("add_site", "shop", "--host", "a.example")


def test_deleting_a_site_frees_its_hosts_and_an_old_form_does_not_bring_it_back(owner_client):
    add_site("shop", ["a.example"])
    old_form = owner_client.get(EDIT)
    delete_site(open_site("shop"))
    assert press(old_form, "Save site", hosts="b.example").status_code == 404
    add_site("blog", ["a.example"])
    assert (sites(), contents("tally:{shop}:*")) == ({"blog": ("a.example",), "default": ()}, {})


@pytest.mark.django_db
def test_a_site_without_data_outlasts_housekeeping_and_a_restore(tmp_path):
    add_site("shop", ["a.example"], "Asia/Tokyo")
    assert "shop: nothing to delete" in run("housekeeping")
    run("backup", tmp_path / "backup")
    delete_site(open_site("shop"))
    add_site("blog", ["a.example"])
    assert not data_loss.watch()
    run("restore", tmp_path / "backup", "--overwrite")
    counted = Stats(site="shop").report()
    assert sites() == {"default": (), "shop": ("a.example",)}
    assert (counted.time_zone, counted.notices) == ("Asia/Tokyo", [])
