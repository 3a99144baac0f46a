"""Runs under this release and under release 1, from the root of either, so it uses only what both offer.

`write COUNT` records events and does the housekeeping. `read` times two pages.
"""

import json
import re
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from io import StringIO
from random import Random
from typing import Any

import django
import redis
from django.conf import settings
from django.core.management import call_command
from django.test import Client

STEPS = ("viewed", "added", "paid")
DAYS = 30


def write(count: int) -> None:
    """Half of those who do a step do the next. Two in three are signed in."""
    from visits.tracking import flush, track

    call_command("migrate", verbosity=0)
    rng, start, written = Random(0), datetime.now(UTC) - timedelta(days=DAYS + 2), 0
    while written < count:
        when, user = start + timedelta(days=DAYS * written / count), rng.randrange(150_000)
        who: dict[str, Any] = {"user_id": user} if user < 100_000 else {"visitor": f"v{written}"}
        for name in STEPS[: rng.choice([1, 1, 2, 3])]:
            track(name, **who, when=when, plan=rng.choice(["free", "pro", "team"]), amount=rng.randrange(500))
            when, written = when + timedelta(seconds=rng.uniform(5, 90)), written + 1
            if written % 2000 == 0:
                flush()
    call_command("housekeeping", stdout=StringIO(), stderr=StringIO())


def read() -> dict[str, Any]:
    """The CPU of this process and Redis for each page's first view, and the funnel's figures."""
    from django.contrib.auth.models import User

    server, client = redis.from_url(settings.TALLYBOARD["REDIS_URL"]), Client(headers={"Host": "localhost"})
    client.force_login(
        User.objects.get_or_create(username="benchmark", defaults={"is_staff": True, "is_superuser": True})[0]
    )
    client.get("/analytics/live/")

    def cpu_so_far() -> float:
        used = server.info("cpu")
        return time.process_time() + used["used_cpu_user"] + used["used_cpu_sys"]

    costs, pages = {}, {}
    steps = "&".join(f"step{at}={name}" for at, name in enumerate(STEPS, 1))
    for page, query in (("events", f"name={STEPS[0]}"), ("funnels", f"{steps}&within=1&unit=hours")):
        began = cpu_so_far()
        response = client.get(f"/analytics/{page}/?period=90d&{query}")
        costs[page], pages[page] = cpu_so_far() - began, response.text
        assert response.status_code == 200, response.text
    return {**costs, "figures": re.findall(r">([\d,]{5,})<", pages["funnels"])}


if __name__ == "__main__":
    sys.path[0] = "."
    django.setup()
    tasks: dict[str, Callable[..., Any]] = {"write": write, "read": read}
    print(json.dumps(tasks[sys.argv[1]](*map(int, sys.argv[2:]))))
