import csv
import io
import json
import re
from html import escape
from urllib.parse import urlencode

import pytest
from django.core.management import CommandError, call_command
from django.test import Client
from hypothesis import given, settings
from hypothesis import strategies as st

from tallyboard.models import ApiToken
from tests.support.traffic import at
from visits.dimensions import LABELS
from visits.models import ShareLink
from visits.reports.tables import TABLE_NAMES
from visits.tracking import flush, record_visit

pytestmark = pytest.mark.django_db

RANGE = "from=2025-06-01&to=2025-06-02"


@pytest.fixture(autouse=True)
def _visits():
    for who, day, hour, path, referrer in [
        ({"user_id": "ann"}, 1, 9, "/", "https://google.com/"),
        ({"user_id": "ann"}, 1, 9, "/pricing", ""),
        ({"user_id": "bob"}, 1, 9, "/", "https://bing.com/"),
        ({"user_id": "ann"}, 1, 15, "/", ""),
        ({"user_id": "ann"}, 2, 9, "/pricing", "https://google.com/"),
        ({"visitor": "x"}, 2, 10, "/docs", ""),
    ]:
        record_visit(**who, when=at(f"2025-06-0{day} {hour:02d}:00"), path=path, referrer=referrer)
    flush()


@pytest.fixture
def api():
    secret = ApiToken(name="t", scope="traffic", target="default").issue()
    return lambda path: Client().get(
        f"/analytics/api/sites/default/{path}", headers={"Authorization": f"Bearer {secret}"}
    )


def command(*arguments):
    call_command(
        "report", "--from", "2025-06-01", "--to", "2025-06-02", *arguments, stdout=(printed := io.StringIO())
    )
    return printed.getvalue()


def rows_of(response):
    return list(csv.reader(io.StringIO(b"".join(response.streaming_content).decode())))


def test_page_csv_api_and_command_agree_under_a_filter(owner_client, api):
    query = f"{RANGE}&page=/pricing&page=/docs&channel!=direct"
    printed = json.loads(
        command("--json", "--filter=page=/pricing", "--filter=page=/docs", "--filter=channel!=direct")
    )
    assert printed == api(f"report?{query}").json()
    assert [printed[name] for name in ("visitors", "users", "visits", "pageviews", "bounce_rate")] == [
        1,
        1,
        2,
        3,
        0.5,
    ]
    assert api(f"tables/page?{query}&offset=1").json()["rows"] == [["/", 1, 0.5, 1, 1, 1, 0, 0, 0]]
    assert [row[:6] for row in rows_of(owner_client.get(f"/analytics/tables/page.csv?{query}"))] == [
        ["page", "visits", "share", "pageviews", "visitors", "users"],
        ["/pricing", "2", "1.0", "2", "1", "1"],
        ["/", "1", "0.5", "1", "1", "1"],
    ]
    page = owner_client.get(f"/analytics/?{query}")
    assert [figure["text"] for figure in page.context["figures"]] == ["1", "1", "2", "3", "50%", "0s"]
    assert page.text.count("Not known under a filter") == 1
    assert "Page is any of <b>/pricing, /docs</b>" in page.text


def test_the_command_prints_a_table():
    assert re.search(r"Whole range +~3 +2 +5 +6 +80%", command("--compare", "period"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--filter", "pgae=/"], "DIM is one of"),
        (["--to", "02/06/2025"], "YYYY-MM-DD"),
        (["--site", "x"], "no site"),
    ],
)
def test_the_command_names_a_mistake(arguments, cause):
    with pytest.raises(CommandError, match=cause):
        command(*arguments)


def test_the_api_refuses_a_misspelt_filter(api):
    response = api("report?pgae=/")
    assert (response.status_code, response.json()) == (400, {"detail": "There is no parameter 'pgae'."})


@pytest.mark.parametrize("name", TABLE_NAMES)
def test_every_table_is_a_csv_file_and_in_the_api(owner_client, api, name):
    header, *rows = rows_of(owner_client.get(f"/analytics/tables/{name}.csv?{RANGE}"))
    table = api(f"tables/{name}?{RANGE}").json()
    assert (header, len(rows)) == (table["columns"], len(table["rows"]))


def test_a_table_is_searched_and_paged(owner_client):
    for n in range(120):
        record_visit(visitor="v", when=at("2025-06-01"), path=f"/Post/{n:03d}")
    flush()
    page = owner_client.get(f"/analytics/tables/page/?{RANGE}&search=post&p=3")
    assert [line.label for line in page.context["listing"]["lines"]] == [
        f"/Post/{n}" for n in range(100, 120)
    ]
    assert "from 1 to 3" in owner_client.get(f"/analytics/tables/page/?{RANGE}&search=post&p=x").text


def test_the_filter_form_leads_to_a_plain_url(owner_client):
    response = owner_client.get(
        "/analytics/", {"period": "7d", "dimension": "os", "test": "not", "values": "a\r\nb"}
    )
    assert response.url == "/analytics/?site=default&period=7d&os%21=a&os%21=b"


def test_a_day_shows_its_merged_total_beside_the_sum_of_its_hours(owner_client):
    context = owner_client.get("/analytics/day/?date=2025-06-01").context
    assert (context["report"].visitors, context["sum_of_hours"], len(context["chart"]["labels"])) == (
        2,
        3,
        24,
    )
    assert [member.id for member in context["members"]] == ["ann", "bob"]


@pytest.mark.parametrize(("mode", "users"), [("any", ["ann", "bob"]), ("all", ["ann"]), ("first", ["bob"])])
def test_days_combine(owner_client, mode, users):
    query = f"day=2025-06-02&day=2025-06-01&mode={mode}"
    context = owner_client.get(f"/analytics/combine/?{query}").context
    assert (context["visitors"], [member.id for member in context["members"]]) == (3, users)
    assert [row[0] for row in rows_of(owner_client.get(f"/analytics/combine/users.csv?{query}"))[1:]] == users


def test_hours_of_different_days_combine(owner_client):
    context = owner_client.get("/analytics/combine/?hour=2025-06-01.9&hour=2025-06-02.9").context
    assert (context["visitors"], context["visitors_apart"]) == (2, 3)


def test_users_are_listed_only_with_their_own_permission(staff_client):
    client = staff_client("visits.view_traffic")
    for path in ("day/?date=2025-06-01", "combine/?day=2025-06-01"):
        response = client.get(f"/analytics/{path}")
        assert response.status_code == 200
        assert "bob" not in response.text


def test_a_share_link_shows_one_sites_totals_until_revoked(owner_client):
    record_visit(visitor="v", site="other")
    flush()
    made = owner_client.post("/admin/visits/sharelink/add/", {"name": "Board", "site": "default"})
    link = made.context["secret"]
    page = Client().get(f"{link}?{RANGE}&site=other")
    assert page.context["report"].visits == 5
    assert [text for text in ("bob", "?site=", "Missing pages", "/admin/") if text in page.text] == []
    assert Client().get(f"{link}tables/errors/").status_code == 404
    assert link.split("/")[-2] not in repr(list(ShareLink.objects.values()))
    owner_client.post(
        "/admin/visits/sharelink/", {"action": "revoke", "_selected_action": ShareLink.objects.get().pk}
    )
    assert Client().get(link).status_code == 404


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("?from=2025-13-01", 'id="id_from_error">Enter a date as YYYY-MM-DD.'),
        ("?from=2025-06-02&to=2025-06-01", 'id="id_to_error">The last day is before the first.'),
        ("?from=2000-01-01&to=2025-06-01", "at most 7,400 days"),
        ("?from=0001-01-01", "1971-01-01"),
        ("?period=year&interval=hour", "at most 31 days"),
        ("?" + urlencode({"page": range(51)}, True), "at most 50 values"),
        ("day/?date=yesterday", 'id="id_date_error">Enter a date as YYYY-MM-DD.'),
        ("combine/?hour=2025-06-01.24", "has no hour number"),
        ("combine/?" + "day=2025-06-01&" * 401, "Pick at most 400"),
    ],
)
def test_a_bad_value_gets_a_message(owner_client, path, message):
    response = owner_client.get(f"/analytics/{path}")
    assert response.status_code == 400
    assert message in response.text


@pytest.mark.parametrize("path", ["", "live/", "day/", "combine/", "tables/page/", "tables/page.csv"])
def test_with_redis_down_a_page_says_so(owner_client, redis_down, path):
    redis_down()
    response = owner_client.get(f"/analytics/{path}")
    assert response.status_code == 503
    assert "Redis is not answering" in response.text


@pytest.mark.parametrize("text", ['"><script>alert(1)</script>', "javascript:alert(1)", "=1+1"])
def test_hostile_text_stays_text(owner_client, text):
    record_visit(visitor="v", path=f"{text}?{urlencode({'utm_campaign': text, 'utm_source': text})}")
    flush()
    query = urlencode({"utm_campaign": text, "sources": "utm_campaign", "search": text})
    for path in ("", "live/", "tables/source/"):
        html = owner_client.get(f"/analytics/{path}?{query}").text
        assert escape(text) in html
        assert "<script>alert" not in html
        assert 'href="javascript' not in html
    cell = rows_of(owner_client.get("/analytics/tables/utm_campaign.csv"))[1][0]
    assert cell == (f"'{text}" if text[0] == "=" else text)


CONTROLS = "page! from to period interval compare metric site p search date day hour mode around"
NAMES = [*LABELS, *CONTROLS.split()]
VALUES = [
    "2025-06-01",
    "1971-01-01",
    "2199-12-31",
    "2025-06-01.3",
    "all",
    "hour",
    "week",
    "year",
    "\x00",
    "-1",
    "",
    "/",
]


@settings(max_examples=250)
@given(
    path=st.sampled_from(["", "day/", "combine/", "tables/page/", "tables/series.csv", "combine/users.csv"]),
    parameters=st.lists(
        st.tuples(st.sampled_from(NAMES), st.sampled_from(VALUES) | st.text(max_size=8)), max_size=4
    ),
)
def test_no_query_string_breaks_a_page(owner_client, path, parameters):
    assert owner_client.get(f"/analytics/{path}?{urlencode(parameters)}").status_code in (200, 400, 404)
