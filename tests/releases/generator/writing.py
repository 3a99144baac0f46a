"""The process in which a release writes its synthetic data."""

from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path

import django
import time_machine
from django.conf import settings
from django.core.management import call_command
from redis import Redis

from tests.releases.scene import release_of_this_process


def write(release, clock):
    assert Path(import_module("visits").__file__).is_relative_to(Path.cwd()), (
        "This is not the release's code."
    )
    call_command("migrate", verbosity=0)
    import_module(f"tests.{release}.generator.filling").fill(clock)

    redis = Redis.from_url(settings.REDIS_URL)
    # Redis's clock cannot be stopped, so what is still alive gets an expiry that never comes.
    for key in redis.keys("*"):
        redis.expireat(key, datetime(2200, 1, 1, tzinfo=UTC), xx=True)
    clock.move_to(release.now)
    call_command("backup", release.data / "site.backup")
    (release.data / "site.backup").chmod(0o644)
    assert redis.keys("*:journal:*"), "No journal is left unfolded."


if __name__ == "__main__":
    clock = time_machine.travel(datetime(2024, 1, 1, tzinfo=UTC), tick=False).start()
    django.setup()
    write(release_of_this_process(), clock)
