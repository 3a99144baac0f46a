"""Stages what happens around a release while it writes: settings change, time passes and Redis fails."""

import shutil
from contextlib import contextmanager
from unittest import mock

from django.conf import settings
from django.test import override_settings
from redis import Redis

from tests.releases.scene import release_of_this_process
from visits.tracking import flush


def configured(**values):
    return override_settings(TALLYBOARD={**settings.TALLYBOARD, **values})


def let_visits_end():
    """Delete what Redis would have expired, had these hours really passed."""
    flush()
    with Redis.from_url(settings.REDIS_URL) as redis:
        for key in redis.keys("*"):
            if 0 < redis.ttl(key) < 3600:
                redis.delete(key)


@contextmanager
def spooled(*, is_applied):
    """Record while Redis is down, and keep the spool file among the release's data.

    With `is_applied` Redis then gets the batch too, as when a process dies before it deletes the file.
    """
    spool = settings.DATA_DIR / "spool"
    with configured(REDIS_URL=f"unix://{settings.DATA_DIR}/none.sock"):
        yield
        flush()
    shutil.copytree(spool, release_of_this_process().data / "spool", dirs_exist_ok=True)
    if is_applied:
        flush()
        assert not any(spool.iterdir())
    else:
        shutil.rmtree(spool)


def issue(credential):
    """Give it a secret that a question can spell, and that nobody takes for a real one."""
    with mock.patch("secrets.token_urlsafe", return_value=f"synthetic-{credential.name}"):
        credential.issue()
