"""The ways to open a release's files. Each gets its own Redis, database, data folder and process."""

import gzip
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

from tests.releases.scene import ROOT
from tests.support.redis_servers import RedisServer


def ask(release, way, questions, code=ROOT, server_url=None):
    """Take the questions by topic, and return the answers by topic.

    `code` is the checkout that answers. The database is a new one at `server_url`, or else SQLite.
    """
    topics = release.ways[way]
    request = {
        "first": ["restore", str(release.data / "site.backup")] if way == "restored" else ["migrate"],
        "topics": [questions[topic] for topic in topics],
    }
    redis = RedisServer()
    with tempfile.TemporaryDirectory(prefix=f"tallyboard-{release}-") as folder:
        if way != "restored":
            unpack(release, redis, folder)
        if way == "spooled":
            shutil.copytree(release.data / "spool", Path(folder, "spool"))
        variables = release.environment(redis.url, folder)
        with redis:
            if server_url:
                variables["DATABASE_URL"] = urlsplit(server_url)._replace(path=f"/r{uuid4().hex}").geturl()
                run("tests.releases.new_database", code, variables, server_url)
            printed = run("tests.releases.asking", code, variables, json.dumps(request))
    return dict(zip(topics, json.loads(printed), strict=True))


def unpack(release, redis, folder):
    """Put the dump where a Redis that has yet to start will load it, and the SQLite file in the folder."""
    shutil.copy(release.data / "dump.rdb", redis.folder)
    Path(folder, "site.sqlite3").write_bytes(gzip.decompress((release.data / "site.sqlite3.gz").read_bytes()))


def run(module, code, variables, given=""):
    command = [sys.executable, "-m", module]
    done = subprocess.run(
        command, cwd=code, env=variables, input=given, capture_output=True, encoding="utf-8", timeout=900
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
