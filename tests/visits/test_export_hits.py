import csv
import json
import re
import tracemalloc
from datetime import timedelta
from io import StringIO
from pathlib import Path
from random import Random

import duckdb
import pandas
import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from tallyboard.models import ApiToken, Scope
from tests.support.internals import lower_limit, open_site, settle
from tests.support.plausible import export_zip, import_plausible
from tests.support.traffic import at, record, report
from visits.dimensions import LABELS
from visits.hits import Hit, HitFlag, Origin, Software
from visits.ingest.sender import Sender
from visits.reports.export import HitExport
from visits.tracking import flush, record_visit, track

pytestmark = pytest.mark.django_db

MANUAL = (Path(__file__).parents[2] / "docs" / "exporting.md").read_text()
START = at("2025-03-29 00:00")
RANGE = ("--from", "2025-03-29", "--to", "2025-04-30")


def export(*arguments):
    call_command(
        "export_hits", *RANGE, *map(str, arguments), stdout=(out := StringIO()), stderr=(err := StringIO())
    )
    return list(csv.DictReader(StringIO(out.getvalue()))), err.getvalue()


@pytest.fixture
def varied(configure, monkeypatch):
    """Three days, across a change of the clocks. Pieces are small, so that they cut visits."""
    configure(TIME_ZONE="Europe/Berlin", KEEP_DAYS={"events": None})
    lower_limit(monkeypatch, "hits exported at once", 7)
    rng = Random(1)
    for _ in range(400):
        who = {"user_id": rng.randrange(40)} if rng.random() < 0.3 else {"visitor": f"v{rng.randrange(300)}"}
        when = START + timedelta(seconds=rng.uniform(0, 3 * 86_400))
        arrival = {
            "referrer": rng.choice(["", "https://google.com/", "https://a.example/x"]),
        }
        for step in range(rng.choice([1, 1, 2, 5])):
            record_visit(
                path=rng.choice(["/", '/a,"b"/', "/é/?utm_source=x&utm_campaign=NA"]),
                when=when + timedelta(seconds=40 * step),
                **who,
                **arrival,
            )
        if "user_id" in who:
            track("purchase", when=when + timedelta(seconds=5), **who, plan=rng.choice(["a", "b"]))
    flush()


@pytest.mark.parametrize("name", ["hits.csv", "hits.parquet"])
def test_the_manuals_queries_in_duckdb_give_the_dashboards_figures(varied, tmp_path, name):
    export("--output", tmp_path / name, "--include-users")
    call_command("housekeeping", stdout=StringIO(), stderr=StringIO())
    export("--output", tmp_path / f"sealed-{name}", "--include-users")
    assert (tmp_path / name).read_bytes() == (tmp_path / f"sealed-{name}").read_bytes()

    shown, db = report(), duckdb.connect()
    totals, sources, visitors = (
        db.sql(query.replace("hits.csv", str(tmp_path / name))).fetchall()
        for query in re.findall(r"```sql\n(.*?)```", MANUAL, re.DOTALL)
    )
    assert totals == [pytest.approx((shown.visits, shown.pageviews, shown.bounce_rate, shown.visit_seconds))]
    assert dict(sources) == {row.value: row.visits for row in shown.breakdowns["source"]}
    assert visitors == [(shown.visitors,)]
    db.sql(f"CREATE TABLE hits AS FROM '{tmp_path / name}'")
    assert db.sql("SELECT count(DISTINCT user_id) FROM hits").fetchall() == [(shown.users,)]
    by_day = db.sql("SELECT date, count(*) FROM hits WHERE type = 'pageview' GROUP BY ALL").fetchall()
    assert dict(by_day) == {day.date: day.pageviews for day in shown.days}
    for dimension in LABELS:
        listed = db.sql(
            f"SELECT {dimension}, count(DISTINCT visit) FROM hits WHERE {dimension} NOTNULL GROUP BY 1"
        )
        assert dict(listed.fetchall()) == {row.value: row.visits for row in shown.breakdowns[dimension]}
    assert db.sql("SELECT count(*) FROM hits WHERE (type = 'event') != (properties NOTNULL)").fetchall() == [
        (0,)
    ]


def test_the_manuals_lines_in_pandas_give_the_dashboards_pages(varied, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export("--output", "hits.csv")
    exec(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1], names := {})
    assert names["views"].to_dict() == {row.value: row.pageviews for row in report().breakdowns["page"]}
    assert isinstance(names["hits"]["time"].dtype, pandas.DatetimeTZDtype)


def test_a_row_has_its_own_time_and_properties_and_a_user_id_only_if_asked():
    record_visit(user_id="=ana", path="/a/", when=START)
    for plan in ("one", "two"):
        track("purchase", user_id="=ana", when=START + timedelta(seconds=1.25), plan=plan, seats=2)
    track("refund", user_id="bo", when=START + timedelta(hours=1))
    flush()
    rows, said = export()
    assert [(row["time"], row["type"], row["step"], row["entry_page"]) for row in rows[:2]] == [
        ("2025-03-29T00:00:00.000Z", "pageview", "1", "/a/"),
        ("2025-03-29T00:00:01.250Z", "event", "2", "/a/"),
    ]
    assert [json.loads(row["properties"]) for row in rows[1:]] == [
        {"plan": "one", "seats": 2},
        {"plan": "two", "seats": 2},
        {},
    ]
    assert (said, "ana" in str(rows)) == ("", False)
    assert [row["user_id"] for row in export("--include-users")[0]] == ["'=ana"] * 3 + ["bo"]


def send(day, visits, signs=HitFlag.TRUSTED):
    sender = Sender()
    batch = sender.new_batch("default")
    for number in range(visits):
        time, who = START.timestamp() + day * 86_400 + number, f"v{number}"
        batch.hits += (
            Hit(
                time + step,
                who,
                who,
                "",
                f"/{step}/",
                "",
                Origin("Direct", "Direct"),
                Software(),
                "",
                signs=signs,
            )
            for step in range(3)
        )
    sender.send(batch)
    settle()


def test_suspected_visits_are_there_only_if_asked_for_and_are_marked():
    send(0, 2)
    send(1, 1, HitFlag.SERVER | HitFlag.ROBOTS)
    assert len(export()[0]) == 6
    assert [row["suspected"] for row in export("--include-suspected")[0]] == ["false"] * 6 + ["true"] * 3


def test_rows_are_not_held_in_memory():
    def peak(days):
        hits = HitExport(open_site(), START.date(), START.date() + timedelta(days=days - 1))
        tracemalloc.start()
        try:
            assert sum(1 for _ in hits.rows()) == days * 4200
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    for day in range(10):
        send(day, 1400)
    peak(1)
    # Only each day's summary is held, which here is a few bytes for each row.
    assert peak(10) - peak(1) < 4 * 9 * 4200


def test_days_without_rows_are_named(configure, tmp_path):
    assert "recorded nothing" in export()[1]
    record(1, when=START)
    configure(KEEP_DAYS={"breakdowns": 1})
    call_command("housekeeping", stdout=StringIO(), stderr=StringIO())
    assert export() == (
        [],
        "Data retention has deleted the breakdowns for 29 Mar 2025. Those days have no rows.\n",
    )
    import_plausible(export_zip(tmp_path / "export.zip"))
    assert "1 Mar – 3 Mar 2024 were imported" in export("--from", "2024-01-01")[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--from", "2025-06-01"], "before the first"),
        (["--to", "01/05/2025"], "YYYY-MM-DD"),
        (["--site", "shop"], "no site 'shop'"),
        (["--output", "/no/such/folder/hits.csv"], "cannot be written"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(CommandError, match=cause):
        export(*arguments)


def test_a_failure_midway_leaves_the_earlier_file(tmp_path, monkeypatch, redis_down):
    send(0, 1)
    (folder := tmp_path / "out").mkdir()
    (folder / "hits.csv").write_text("earlier")
    monkeypatch.setattr(HitExport, "notices", lambda self: redis_down() or [])
    with pytest.raises(CommandError, match="Redis"):
        export("--output", folder / "hits.csv")
    assert [path.read_text() for path in folder.iterdir()] == ["earlier"]


def test_the_page_and_the_api_give_what_the_command_gives(owner_client):
    record_visit(user_id=7, when=START)
    flush()
    token = Client(
        headers={"Authorization": f"Bearer {ApiToken(scope=Scope.USERS, target='default').issue()}"}
    )
    for response in (
        owner_client.get("/analytics/export/?first=2025-03-29&last=2025-04-30&include_users=on"),
        token.get("/analytics/api/sites/default/hits.csv?from=2025-03-29&to=2025-04-30&include_users=true"),
    ):
        assert list(csv.DictReader(StringIO(response.getvalue().decode()))) == export("--include-users")[0]
    assert "recorded nothing" in owner_client.get("/analytics/export/?first=2020-01-01&last=2020-01-02").text
    assert owner_client.get("/analytics/export/?first=2020-01-02&last=2020-01-01").status_code == 400
