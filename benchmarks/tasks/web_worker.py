"""A web process of this release or of release 2. It imports nothing that a real one would not."""

import time
from datetime import UTC, datetime, timedelta

from django.contrib.auth.models import User
from django.test import Client

from visits.ingest.writer import writer
from visits.tracking import flush, track

_AGENT = "Mozilla/5.0 (X11; Linux x86_64) Firefox/128.0"


def time_page(url: str) -> float:
    """Return the seconds that a page takes, once the site's home page has been served."""
    client = Client(headers={"Host": "localhost"})
    client.force_login(User.objects.get_or_create(username="owner", is_staff=True, is_superuser=True)[0])
    _get(client, "/")
    began = time.perf_counter()
    _get(client, url)
    return time.perf_counter() - began


def record() -> None:
    """Serve and record a thousand requests, and do a round of housekeeping that has a day to close."""
    client = Client(headers={"Host": "localhost", "User-Agent": _AGENT})
    for number in range(1000):
        _get(client, "/", f"203.0.113.{number % 250}")
    track("signup", visitor="late", when=datetime.now(UTC) - timedelta(days=3))
    flush()
    writer._housekeeping_at = 0  # Its thread would do this after a minute.
    writer._keep_house()


def _get(client: Client, url: str, address: str = "127.0.0.1") -> None:
    if (status := client.get(url, REMOTE_ADDR=address).status_code) != 200:
        raise RuntimeError(f"{url} gave the status {status}.")
