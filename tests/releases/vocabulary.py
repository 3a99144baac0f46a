"""The names that any question may use. Whatever comes from Tallyboard here is in docs/public-api.md."""

import csv
import io
import json
import re
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import cache

from django.contrib.auth.models import User
from django.core import mail
from django.core.management import call_command
from django.test import Client

from leaderboard.personal import export_player
from leaderboard.ranking import Leaderboard, Submission
from leaderboard.signals import score_submitted
from tallyboard.errors import InvalidInput, NotFound
from tallyboard.people import Person, erase, export
from tests.releases.browsing import browse
from tests.releases.plain import plain
from tests.releases.scene import release_of_this_process
from visits.audiences import Audience
from visits.audiences.engagement import engagement
from visits.audiences.retention import retention
from visits.campaigns import Campaign
from visits.events import EventLog
from visits.funnels import Funnel
from visits.segments import Segment
from visits.tracking import flush, record_visit, track

__all__ = [
    "Audience", "Campaign", "Decimal", "EventLog", "Funnel", "Leaderboard", "Person", "Segment", "Submission",
    "api", "at", "board", "browse", "command", "date", "day", "download", "engagement", "erase",
    "event_pages", "export", "export_player", "flush", "import_log", "mailed", "pages", "pick",
    "record_visit", "refusal", "report", "retention", "rows", "signalled", "status", "timedelta", "track",
    "without",
]  # fmt: skip

board = Leaderboard.open


def day(month, number, year=2025):
    return date(year, month, number)


def at(text, year=2025):
    return datetime.fromisoformat(f"{year}-{text}").replace(tzinfo=UTC)


def api(url, token="users", method="GET", body=None):
    """`url` follows /analytics/api/sites/, unless it starts with a slash."""
    response = _request(url, token, method, body)
    assert response.status_code == 200, response.content
    # A board promises its exact decimal places, which a float would hide.
    return json.loads(response.content, parse_float=Decimal if url.startswith("/boards/") else float)


def status(url, token=None, user=None):
    return (_client(user).get(url) if user else _request(url, token)).status_code


def pages(url, field):
    """Every page, by following the cursors. What a cursor looks like is not promised."""
    found = [api(url)]
    while found[-1]["cursor"] is not None and len(found) < 50:
        found.append(api(f"{url}&cursor={found[-1]['cursor']}"))
    return [page[field] for page in found]


def event_pages(name, size):
    found = [EventLog().page(name, size=size)]
    while found[-1][1] is not None and len(found) < 50:
        found.append(EventLog().page(name, size=size, cursor=found[-1][1]))
    return [[event.id for event in events] for events, _ in found]


def download(url, user="analyst"):
    response = _client(user).get(url)
    assert response.status_code == 200, response.status_code
    return rows(response.getvalue().decode("utf-8-sig"))


def rows(text):
    columns, *cells = csv.reader(io.StringIO(text.removeprefix("\ufeff")))
    return {"columns": columns, "rows": cells}


def command(*arguments):
    call_command(*arguments, stdout=(printed := io.StringIO()))
    return printed.getvalue()


def report(*arguments):
    return json.loads(command("report", "--json", *arguments))


def import_log(name, site="blog"):
    file = release_of_this_process().data / name
    printed = command("import_log", str(file), "--site", site, "--host", f"{site}.example")
    return {what: int(count) for count, what in re.findall(r"(\d+) (lines read|counted|malformed)", printed)}


def mailed(*arguments):
    mail.outbox = []
    command("send_campaign", *arguments)
    return [[one.to, one.subject, one.body.partition("\n\n-- \nUnsubscribe: ")[0]] for one in mail.outbox]


def signalled(submit):
    sent = []

    def receive(board, submissions, when, **others):
        sent.append([board.slug, board.players_are_users, list(submissions), when])

    score_submitted.connect(receive)
    submit()
    score_submitted.disconnect(receive)
    return sent


def refusal(ask):
    try:
        ask()
    except (InvalidInput, NotFound) as error:
        return "NotFound" if isinstance(error, NotFound) else "InvalidInput"
    return "accepted"


def pick(answer, fields):
    return {field: answer[field] for field in fields.split()}


def without(field, records):
    return [{name: value for name, value in record.items() if name != field} for record in plain(records)]


def _request(url, token, method="GET", body=None):
    url = url if url.startswith("/") else f"/analytics/api/sites/{url}"
    headers = {"authorization": f"Bearer tb_synthetic-{token}"} if token else {}
    return _client(None).generic(
        method, url, json.dumps(body) if body else "", "application/json", headers=headers
    )


@cache
def _client(username):
    """Kept, because each new client has WhiteNoise look through the static files."""
    client = Client()
    if username:
        client.force_login(User.objects.get(username=username), "django.contrib.auth.backends.ModelBackend")
    return client
