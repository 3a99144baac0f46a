"""A row is what its filter finds, in whatever letter case that was written."""

import sys
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.one_rule.asking import TODAY, column
from tests.support.plausible import TABLES, export_zip, import_plausible
from tests.support.traffic import at
from visits.audiences.curves import retention_curves
from visits.funnels import Funnel, Page
from visits.history.duckdb_engine import session
from visits.history.sql import Sql, sql, texts
from visits.queries.matching import key_of, row_key
from visits.stats import Stats
from visits.tracking import flush, record_visit, track


def sell(user, campaign, amount=0, day=15):
    when = at(f"2026-12-{day} 09:00")
    record_visit(user_id=user, path=f"/?utm_campaign={campaign}", when=when)
    track("buy", user_id=user, revenue=amount, code=campaign, when=when)
    flush()


@pytest.mark.parametrize(
    ("one", "other"),
    [("Black-Friday", "black-friday"), ("Straße", "STRASSE"), ("ΟΔΟΣ", "οδος"), ("İzmir", "izmir")],
)
def test_two_spellings_are_one_row_everywhere(owner_client, one, other):
    sell(0, one.upper(), day=14)
    sell(1, one, 60)
    sell(2, other, 60)
    sell(3, "xmas", 100)
    day = date(2026, 12, 15)
    for attribution in ("visit", "first"):
        table = Stats(day, day, goal="buy", attribution=attribution, compare="period").table("utm_campaign")
        found = [
            list(column(table, name).values()) for name in ("visits", "users", "change", table.columns[-1])
        ]
        assert found == [[2, 1], [2, 1], [1, 1], [120, 100]]
    for typed in (one, other):
        [row] = Stats(day, day, goal="buy", filters=f"utm_campaign={typed}").table("source").rows
        assert row[-1] == 120
    for by, event in (("utm_campaign", None), ("property.code", "buy")):
        groups = Funnel([Page("/"), "buy"], split=by).analyze(date(2026, 12, 1), TODAY).split.groups
        assert [group.reached[0] for group in groups] == [3, 1]
        assert [group.users for group in retention_curves(by, event=event).groups] == [3, 1]
    assert [top.events for top in Stats().event("buy").properties[0].top] == [3, 1]
    for asked in ("dimension=utm_campaign", "dimension=property&property=code"):
        assert len(owner_client.get(f"/analytics/?{asked}&suggest=").json()["choices"]) == 2


def test_imported_days_join_the_same_row(tmp_path):
    sources = TABLES["sources"].replace('"spring, 2024"', "SPRING") + "2024-03-02,a,,a,,spring,,,1,1,1,1,1\n"
    import_plausible(export_zip(tmp_path / "export.zip", TABLES | {"sources": sources}))
    sell(1, "Spring")
    assert column(Stats(period="all").table("utm_campaign"), "visits") == {"SPRING": 52}


def keys_in_sql(values):
    query = sql(
        "SELECT {key} FROM (SELECT unnest({values}) AS value)",
        key=key_of("text", Sql("value")),
        values=texts(values),
    )
    with session(60) as work:
        return [key for (key,) in work.rows(query)]


def test_python_and_sql_fold_every_letter_alike():
    letters = [one for one in map(chr, range(1, sys.maxunicode + 1)) if one.isprintable()]
    pairs = zip(letters, keys_in_sql(letters), strict=True)
    assert [letter for letter, key in pairs if row_key("source", letter) != key] == []


@settings(max_examples=40)
@given(
    st.lists(
        st.text(st.sampled_from("ΣσςİIıiẞßsSǅK \u0307") | st.characters(min_codepoint=1, codec="utf-8")),
        min_size=1,
    )
)
def test_python_and_sql_fold_any_text_alike(values):
    assert keys_in_sql(values) == [row_key("source", value) for value in values]
