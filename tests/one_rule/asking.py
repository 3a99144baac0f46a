"""Short ways to make visits, and to ask pages, files and the API about them."""

import csv
import json
import re
from datetime import date
from html import unescape
from itertools import count

import pytest
from django.test import Client

from tallyboard.models import ApiToken, Scope
from tests.support.traffic import at
from visits.tracking import flush, record_visit

NOW, TODAY = at("2026-12-16 10:40"), date(2026, 12, 16)  # A Wednesday.
GOOGLE = "https://www.google.com/"

_visitors = count()


def visit(when, *paths, times=1, **details):
    """Make visits by new visitors, who each see these pages."""
    for _ in range(times):
        visitor = f"visitor {next(_visitors)}"
        for path in paths or ["/"]:
            record_visit(visitor=visitor, when=at(when), path=path, **details)
    flush()


def api(route, body=None, scope=Scope.USERS):
    """Return the answer, which must be strict JSON."""
    secret = ApiToken(name="test", scope=scope, target="default").issue()
    client = Client(headers={"Authorization": f"Bearer {secret}"})
    address = f"/analytics/api/sites/default/{route}"
    response = client.get(address) if body is None else client.post(address, body, "application/json")
    assert response.status_code == 200, response.text
    return json.loads(response.text, parse_constant=pytest.fail)


def download(client, address):
    response = client.get(address)
    assert response.status_code == 200
    return list(csv.DictReader(response.getvalue().decode("utf-8-sig").splitlines()))


def link(response, label):
    """Return the address of the page's last link with this text, or with this label for screen readers."""
    text = re.escape(label)
    found = re.findall(rf'<a href="([^"]*)"(?: aria-label="{text}"|[^>]*>{text}</a>)', response.text)
    return unescape(found[-1])


def cells(response, label):
    """Return the figures in the row of a list that has this name."""
    row = re.search(rf'<th scope="row">(?:(?!</th>).)*>{re.escape(label)}[< ](.*?)</tr>', response.text, re.S)
    return [re.sub(r"<[^>]*>", "", cell) for cell in re.findall(r"<td[^>]*>(.*?)</td>", row[1])]


def changes(response):
    """Return the change under each headline figure, by its label."""
    return dict(
        re.findall(r"<span>([^<]*)</span>\s*<strong>.*?</strong>\s*<small[^>]*>([^<]*)", response.text)
    )


def column(table, name):
    """Return one column of a table, by the name of each row."""
    return {row[0]: row[table.columns.index(name)] for row in table.rows}
