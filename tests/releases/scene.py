"""What making a release's files and opening them must agree on. All of it is synthetic."""

import json
import os
from dataclasses import dataclass, field
from datetime import datetime
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NAMES = ["release1", "release2"]

AGENTS = {
    "firefox": "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
    "chrome": "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/126.0.0.0 Safari/537.36",
    "iphone": "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 "
    "(KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1",
    "bot": "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
}


@dataclass(frozen=True)
class Release:
    """A frozen release, whose files are in the folder of its name."""

    name: str
    commit: str
    # The host's clock stands here when the files are made and when they are opened, so nothing expires.
    now: datetime
    keep_days: dict[str, int]
    # The topics of each way of opening the files, in the order in which they are asked.
    ways: dict[str, list[str]]
    variables: dict[str, str] = field(default_factory=dict)
    vocabulary: str = "tests.releases.vocabulary"
    # By topic, the differences that a documented correction causes.
    corrections: dict[str, list[str]] = field(default_factory=dict)
    # The questions whose records the database puts in order, so that a server's collation may order them
    # otherwise than SQLite did. Each has the field that tells its records apart.
    collated: dict[str, str] = field(default_factory=dict)

    def __str__(self):
        return self.name

    @property
    def data(self):
        return ROOT / "tests" / self.name / "data"

    @property
    def answers(self):
        return self.data.with_name("answers")

    @property
    def surface(self):
        return self.data.with_name("public-api.json")

    def recorded(self):
        """Return the questions of each topic, each with the answer that the release gave."""
        return {file.stem: json.loads(file.read_bytes()) for file in sorted(self.answers.glob("*.json"))}

    def environment(self, redis_url, data_folder):
        """Return the site's variables. Only PATH is inherited, so it cannot reach anyone's real data."""
        return {
            "PATH": os.environ["PATH"],
            "PYTHONUTF8": "1",
            "DJANGO_SETTINGS_MODULE": "analytics_site.settings",
            "REDIS_URL": redis_url,
            "SECRET_KEY": "for synthetic data only",
            "ALLOWED_HOSTS": "testserver",
            "EMAIL_URL": "memorymail://",
            "TALLYBOARD_DATA_DIR": str(data_folder),
            "TALLYBOARD_SITE": "shop",
            "TALLYBOARD_TIME_ZONE": "Europe/Stockholm",
            "TALLYBOARD_COUNTRY_HEADER": "X-Country",
            "TALLYBOARD_KEEP_DAYS": json.dumps(self.keep_days),
            "TALLYBOARD_REDIS_TIMEOUT": "20",
            # The writer's threads sleep, so hits arrive on `flush()`, and days are folded only when asked.
            "TALLYBOARD_FLUSH_SECONDS": "3600",
            "FROZEN_RELEASE": self.name,
            **self.variables,
        }


def release_named(name):
    return import_module(f"tests.{name}").RELEASE


def all_releases():
    return [release_named(name) for name in NAMES]


def release_of_this_process():
    """Return the release whose `environment` this process was started with."""
    return release_named(os.environ["FROZEN_RELEASE"])
