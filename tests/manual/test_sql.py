"""What docs/sql.md shows and says is what `sql` does."""

import re
from decimal import Decimal

import pytest

from tests.manual.pages import blocks
from tests.support.site_process import ROOT
from visits.stats import sql
from visits.tracking import flush, record_visit, track

pytestmark = pytest.mark.django_db

PAGE = ROOT / "docs" / "sql.md"


@pytest.fixture
def purchase():
    record_visit(user_id=1, path="/pricing/", referrer="https://www.google.com/")
    record_visit(user_id=1, path="/signup/")
    track("purchase", user_id=1, revenue=Decimal("9.90"), currency="EUR", plan="pro")
    flush()


def test_each_query_gives_what_its_sentence_promises(purchase):
    [by_week], following, revenue = (sql(block.content) for block in blocks(PAGE, "sql"))
    assert (by_week["week"].weekday(), by_week["source"], by_week["visits"]) == (0, "Google", 1)
    assert following == [{"next_page": "/signup/", "views": 1}]
    assert revenue == [{"plan": "pro", "currency": "EUR", "revenue": Decimal("9.90"), "payers": 1}]


def test_the_notebooks_lines_give_a_trend(purchase, monkeypatch):
    monkeypatch.setattr("django.setup", lambda: None)  # A second one would reset the tests' logging.
    [block] = blocks(PAGE, "python")
    exec(block.content.replace('"demo"', "None"), names := {})
    assert names["trend"]["Search"].tolist() == [1]


@pytest.mark.parametrize("table", ["visits", "hits", "events", "suspected_visits", "suspected_hits"])
def test_the_page_lists_exactly_the_columns_of(table):
    rows = [line.split("|")[1:-1] for line in PAGE.read_text().splitlines() if line.startswith("| `")]
    listed = [
        name
        for names, tables, *_ in rows
        if {"all", table.removeprefix("suspected_")} & set(tables.strip().split(", "))
        for name in re.findall(r"`(\w+)`", names)
    ]
    assert sorted(listed) == sorted(row["column_name"] for row in sql(f"DESCRIBE {table}"))
