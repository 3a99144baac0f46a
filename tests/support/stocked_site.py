"""The standalone site under a cap on memory, with one of everything. Each is named `one`."""

import json
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from leaderboard.ranking import Leaderboard
from tallyboard.models import ApiToken, Scope
from tests.support.internals import open_site
from tests.support.redis_servers import RedisServer
from tests.support.site_process import SiteProcess
from visits.audience_rules import AudienceRule, Part
from visits.campaigns import Campaign
from visits.funnels import Funnel
from visits.segments import Segment
from visits.tracking import flush, record_visit, track

MEMORY = 400 * 2**20


def stock():
    for user in range(1, 6):
        when = timezone.now() - timedelta(days=user * 3)
        record_visit(user_id=user, when=when)
        track("one", user_id=user, when=when, plan="pro", revenue=user)
    flush()
    Segment("one").add(1, 2, expires=timedelta(days=9))
    Campaign("one").claim(1)
    Funnel(["one", "one"]).save("one")
    AudienceRule(open_site(), [Part(kind="did", name="one"), Part(kind="segment", name="one")]).save("one")
    board = Leaderboard.create("one", public=True, decimals=2, rolling_days=7)
    for score, player in enumerate(["one", "1", "2"]):
        board.submit(player, score, attributes={"country": "SE", "level": score})


def prepare():
    """Runs in the site's own process, and prints the headers that let a client in."""
    call_command("migrate", verbosity=0)
    stock()
    client = Client()
    client.force_login(User.objects.create_superuser("owner"))
    session, csrf = client.cookies[settings.SESSION_COOKIE_NAME].value, "c" * 32
    headers = {"owner": {"Cookie": f"sessionid={session}; csrftoken={csrf}", "X-CSRFToken": csrf}}
    for app, scope, target in (
        ("analytics", Scope.USERS_WRITE, "default"),
        ("boards", Scope.BOARD_WRITE, "one"),
    ):
        headers[app] = {"Authorization": f"Bearer {ApiToken(name=app, scope=scope, target=target).issue()}"}
    print(json.dumps(headers))


@contextmanager
def stocked_site(folder, **environment):
    """Not yet serving. Its `headers` has those of the `owner`, and tokens for `analytics` and `boards`."""
    with RedisServer() as server:
        site = SiteProcess(folder, MEMORY, REDIS_URL=server.url, **environment)
        code = f"from {__name__} import prepare; prepare()"
        site.headers = json.loads(site.manage("shell", "--no-imports", "-c", code).stdout)
        site.redis = server.client
        yield site
