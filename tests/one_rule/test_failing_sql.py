"""Whichever query fails, the dashboard explains it."""

import pytest
from django import db

from tests.one_rule.asking import visit
from visits.stats import save_filter


@pytest.mark.parametrize(
    ("table", "address"),
    [
        ("savedfilter", ""),
        ("savedfilter", "?saved_filter=home"),
        ("savedfilter", "tables/page/"),
        ("savedpagegroup", ""),
        ("note", ""),
        ("savedfunnel", "funnels/"),
    ],
)
def test_a_page_says_that_sql_cannot_be_used(owner_client, table, address):
    def refuse(execute, statement, *rest):
        if f"visits_{table}" in statement:
            raise db.OperationalError("gone")
        return execute(statement, *rest)

    visit("2026-12-15 09:00")
    save_filter("home", "page=/")
    with db.connection.execute_wrapper(refuse):
        response = owner_client.get(f"/analytics/{address}")
    assert response.status_code == 503
    assert "The SQL database cannot be used" in response.text
