"""The command `sql` and `visits.stats.sql`."""

import io
import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from django.core.management import CommandError

from tallyboard.errors import InvalidInput, NotFound
from tests.history.scene import ANN, MAY_1, MAY_2, card, fill, late_hit, seal
from tests.support.commands import run
from tests.support.traffic import at, report
from visits.stats import sql
from visits.tracking import flush, record_visit

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("in_june")]


@pytest.fixture
def traffic(in_june):
    fill(MAY_1)
    record_visit(visitor="cy", when=at(f"{MAY_1} 12:00"), path="/", referrer="https://www.bing.com/")
    flush()
    seal()
    fill(MAY_2)
    late_hit()


def test_its_figures_are_the_dashboards(traffic):
    shown = report()
    assert sql(
        "SELECT count(*) AS visits, sum(pageviews) AS views, count(DISTINCT user_id) AS users FROM visits"
    ) == [{"visits": shown.visits, "views": shown.pageviews, "users": shown.users}]
    pages = sql("SELECT page, count(*) AS views FROM hits WHERE type = 'pageview' GROUP BY ALL")
    assert {row["page"]: row["views"] for row in pages} == {
        row.value: row.pageviews for row in shown.breakdowns["page"]
    }
    assert sql("SELECT day, time FROM visits WHERE source = 'Bing'") == [
        {"day": MAY_1, "time": at(f"{MAY_1} 12:00").replace(tzinfo=None)}
    ]


@pytest.mark.parametrize("table", ["hits", "events"])
def test_events_have_their_properties_and_exact_money(table, traffic):
    query = f"""SELECT min(properties->>'card') AS card, sum(revenue) AS revenue,
        count(DISTINCT visit) AS visits FROM {table} WHERE event = 'paid' AND user_id = '{ANN}'"""
    assert sql(query) == [{"card": card(ANN, MAY_1), "revenue": Decimal(5), "visits": 2}]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*) AS n FROM visits;",
        "select count(*) as n from VISITS ; -- all of them",
        "WITH visits AS (SELECT DISTINCT visit FROM hits) SELECT count(*) AS n FROM visits",
        "FROM visits SELECT count(*) AS n WHERE time < now() AND entry_page <> '{?}'",
    ],
)
def test_a_query_may_be_written_in_any_way(query, traffic):
    assert sql(query) == [{"n": 5}]


@pytest.mark.parametrize("table", ["visits", "hits", "events", "suspected_visits", "suspected_hits"])
def test_an_empty_site_has_its_tables(table):
    assert {"day", "time", "user_id"} <= {row["column_name"] for row in sql(f"DESCRIBE {table}")}
    assert (sql(f"FROM {table}"), run("sql", f"FROM {table}", "--json")) == ([], "[]\n")
    assert run("sql", f"SELECT day FROM {table}") == "day\nNo rows.\n"


def test_a_moment_with_a_zone_is_given_in_utc():
    [row] = sql("SELECT TIMESTAMPTZ '2025-05-01 12:00+02' AS moment, now() AS now")
    assert row["moment"] == datetime(2025, 5, 1, 10, tzinfo=UTC) < row["now"]


def test_json_has_numbers_as_numbers_and_is_always_valid():
    query = """SELECT 12345678901234567.89 AS exact, 10::HUGEINT ** 0 AS one, (1::HUGEINT << 100) AS huge,
        'nan'::DOUBLE AS nan, true AS yes, DATE '2025-05-01' AS day,
        TIMESTAMPTZ '2025-05-01 12:00+02' AS moment,
        TIMETZ '12:00:00+02' AS clock, INTERVAL 90 SECOND AS span, MAP {1: [0.5]} AS nested"""
    assert json.loads(run("sql", query, "--json"), parse_float=Decimal) == [
        {
            "exact": Decimal("12345678901234567.89"),
            "one": 1,
            "huge": 2**100,
            "nan": None,
            "yes": True,
            "day": "2025-05-01",
            "moment": "2025-05-01T10:00:00+00:00",
            "clock": "12:00:00+02:00",
            "span": "0:01:30",
            "nested": {"1": [Decimal("0.5")]},
        }
    ]


def test_the_command_reads_standard_input_and_prints_a_table_of_the_chosen_site(monkeypatch):
    fill(MAY_1, site="blog")
    query = "SELECT page, count(*) AS hits, NULL AS nothing, chr(27) FROM hits WHERE step = 1 GROUP BY 1"
    monkeypatch.setattr("sys.stdin", io.StringIO(query))
    printed = run("sql", "-", "--site", "blog")
    assert [line.split()[:3] for line in printed.splitlines()] == [
        ["page", "hits", "nothing"],
        ["/shop", "2", "NULL"],
    ]
    assert "\x1b" not in printed
    with pytest.raises(NotFound, match="The sites are: blog"):
        sql("SELECT 1", site="blgo")


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT sorce FROM visits", "source"),
        ("SELEC 1", "syntax error"),
        ("FROM visit", "visits"),
        ("", "Give one query"),
        ("SELECT 1; SELECT 2", "Give one query"),
        ("DELETE FROM visits", "Give one query"),
        ("SET TimeZone = 'Asia/Tokyo'", "Give one query"),
        ("SELECT 1 AS a, 2 AS a", "Two columns"),
        ("SELECT 'a'::INTEGER", "Could not convert"),
        ("FROM range(10)", "more than 5 rows"),
    ],
)
def test_a_mistake_is_explained(query, message, monkeypatch):
    monkeypatch.setattr("visits.queries.public_tables.MAX_OWN_ROWS", 5)
    with pytest.raises(InvalidInput, match=message):
        sql(query)
    with pytest.raises(CommandError, match=message):
        run("sql", query)


@pytest.mark.parametrize(
    "statement", ["COPY visits TO '{}'", "WITH out AS (COPY visits TO '{}') SELECT 1", "ATTACH '{}'"]
)
def test_a_statement_that_writes_is_refused(statement, tmp_path):
    with pytest.raises(InvalidInput, match="Give one query"):
        sql(statement.format(tmp_path / "written"))
    assert not (tmp_path / "written").exists()
