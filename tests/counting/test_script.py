"""The script in Chromium, on a site of plain files that posts to this one."""

import json

import pytest
from django.template import Context, Template

from tests.support.commands import add_site
from tests.support.redis_servers import wait_until

# Playwright's pages always have the focus and are always shown, so a test says otherwise itself.
PRETEND = """<script>
    const state = {hidden: false, prerendering: false, focused: true, now: 1, ...%s};
    for (const name of ["hidden", "prerendering"])
        Object.defineProperty(document, name, {get: () => state[name]});
    document.hasFocus = () => state.focused;
    performance.now = () => state.now;
    function after(seconds, change, event) {
        state.now += seconds * 1000;
        Object.assign(state, change);
        if (event) (/focus|blur/.test(event) ? window : document).dispatchEvent(new Event(event));
    }
</script>"""
# Notes what is posted, in order, which the server cannot tell.
SPY = """<script>
    const posts = [], realFetch = fetch;
    fetch = (address, options) => (posts.push(JSON.parse(options.body)), realFetch(address, options));
</script>"""


@pytest.fixture
def visit(live_server, tab, static_site, queued):
    add_site("blog", ["blog.localhost"])

    def open_page(html="SCRIPT", attributes="", **state):
        script = f'<script defer {attributes} src="{live_server.url}/analytics/script.js"></script>'
        head = SPY + PRETEND % json.dumps(state)
        address = static_site(index=head + html.replace("SCRIPT", script), framed=SPY + script, other="Other")
        tab.goto(address)
        return address

    return open_page


def posts(frame, *fields):
    found = frame.evaluate("posts.map((post) => ({...post, u: post.u.slice(origin.length)}))")
    return [tuple(post.get(field) for field in fields or "nu") for post in found]


def views(tab):
    tab.evaluate("tallyboard('a report that follows any view that is due')")
    return [address for name, address in posts(tab) if name == "pageview"]


def test_a_route_change_counts_and_a_tidied_address_does_not(visit, tab):
    visit()
    tab.evaluate("""() => {
        history.replaceState(0, "", "/?tidied");
        history.pushState(0, "", "/?tidied#section");
        history.pushState(0, "", "/list");
        history.pushState(0, "", "/list?page=2");
        history.pushState(0, "", "/account");
        history.replaceState(0, "", "/sign-in");
    }""")
    tab.wait_for_function("posts.length == 4")
    tab.evaluate("history.replaceState(0, '', '/welcome')")
    tab.wait_for_function("posts.length == 5")
    tab.go_back()
    assert views(tab) == ["/", "/list", "/list?page=2", "/sign-in", "/welcome", "/list?page=2"]
    assert posts(tab, "r")[2][0].endswith("/list")


@pytest.mark.parametrize(("attribute", "seen"), [("", ["/"]), ("data-hash", ["/", "/#/inbox"])])
def test_hash_routes_count_when_asked(visit, tab, attribute, seen):
    visit('SCRIPT<a href="#/inbox">Inbox</a>', attribute)
    tab.click("a")
    tab.wait_for_url("**/inbox")
    assert views(tab) == seen


def test_it_counts_once_when_run_twice_and_not_in_the_sites_own_frame(visit, tab):
    visit('SCRIPT SCRIPT <iframe src="framed.html"></iframe>')
    tab.evaluate("history.pushState(0, '', '/next')")
    assert views(tab) == ["/", "/next"]
    tab.frames[1].evaluate("tallyboard('played')")
    assert posts(tab.frames[1]) == [("played", "/framed.html")]


@pytest.mark.parametrize(
    ("state", "event"), [("prerendering", "prerenderingchange"), ("hidden", "visibilitychange")]
)
def test_a_page_counts_only_when_it_is_shown(visit, tab, state, event):
    visit(**{state: True})
    assert posts(tab) == []
    tab.evaluate(f"after(5, {{{state}: false}}, '{event}')")
    assert posts(tab) == [("pageview", "/")]


def test_a_page_from_the_back_forward_cache_counts_again(visit, tab, queued):
    visit("""SCRIPT <a href="other.html">Other</a>
        <script>onpageshow = (event) => event.persisted && setTimeout(tallyboard, 0, "restored")</script>""")
    tab.click("a")
    tab.wait_for_url("**/other.html")
    tab.evaluate("history.back()")
    wait_until(lambda: len(queued) == 3, "the reports")
    assert sorted(beacon.event for beacon in queued) == ["", "", "restored"]


def test_engaged_time_is_that_in_view_and_in_focus_and_goes_to_its_own_page(visit, tab):
    visit()
    tab.evaluate("""() => {
        after(2, {focused: false}, "blur");
        after(60, {focused: true}, "focus");
        after(3, {hidden: true}, "visibilitychange");
        after(60, {hidden: false}, "visibilitychange");
        after(4);
        history.pushState(0, "", "/next");
        tallyboard("arrived");
        after(5, {}, "pagehide");
    }""")
    engaged = [(address, spent) for address, spent in posts(tab, "u", "e") if spent]
    assert engaged == [("/", 2000), ("/", 3000), ("/", 4000), ("/next", 5000)]


def test_outbound_links_and_downloads_are_events(visit, tab, live_server):
    address = visit(f"""SCRIPT <body onclick="return false">
        <a href="{live_server.url}/?token=secret"><b onclick="event.stopPropagation(); return false">1</b></a>
        <a href="/Report.PDF?v=2">2</a> <a href="/export" download>3</a>
        <a href="/inside">4</a> <a href="javascript:void 0">5</a> <a>6</a>""")
    for number in "123456":
        tab.get_by_text(number).click()
    assert posts(tab, "n", "p")[1:] == [
        ("Outbound Link: Click", {"url": f"{live_server.url}/"}),
        ("File Download", {"url": f"{address}/Report.PDF"}),
        ("File Download", {"url": f"{address}/export"}),
    ]


def test_events_arrive_also_from_before_the_script_has_loaded(visit, tab, queued):
    visit("""SCRIPT <script>
        window.tallyboard ||= (...call) => (tallyboard.q ||= []).push(call);
        tallyboard("early", {props: {plan: "pro"}});
    </script>""")
    tab.evaluate("tallyboard('purchase', {revenue: {amount: '9.90', currency: 'EUR'}, interactive: false})")
    wait_until(lambda: len(queued) == 3, "the reports")
    found = {beacon.event: beacon for beacon in queued}
    assert found["early"].properties == {"plan": '"pro"'}
    assert list(found["purchase"].properties) == ["revenue", "currency"]
    assert (found["purchase"].site, found["purchase"].is_interactive) == ("blog", False)


def test_nothing_is_thrown_into_the_page(visit, tab):
    visit()
    tab.evaluate("""async () => {
        const circle = {};
        circle.self = circle;
        tallyboard("circle", {props: circle});
        tallyboard();
        tallyboard("null", null);
        fetch = () => Promise.reject(new Error("Blocked"));
        tallyboard("blocked");
        fetch = undefined;
        history.pushState(0, "", "/next");
        tallyboard("no fetch");
        await new Promise((resolve) => setTimeout(resolve));
    }""")
    assert tab.url.endswith("/next")


def test_the_tag_works_under_a_strict_policy(live_server, tab, static_site, queued):
    add_site("blog", ["blog.localhost"])
    tag = Template('{% load tallyboard_script %}{% tallyboard_script nonce="abc" %}').render(Context())
    policy = f"default-src 'none'; script-src 'nonce-abc' 'strict-dynamic'; connect-src {live_server.url}"
    head = f'<meta http-equiv="Content-Security-Policy" content="{policy}"><base href="{live_server.url}">'
    tab.goto(static_site(index=head + tag))
    assert wait_until(lambda: queued, "the report")[0].path == "/"
