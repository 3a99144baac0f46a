"""Run it as `python -m tests.releases.generator RELEASE [--keep-data]`."""

import argparse
import gzip
import json
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from importlib import import_module
from pathlib import Path

from tests.releases.comparing import differences
from tests.releases.generator.layout import readable
from tests.releases.opening import ask, run, unpack
from tests.releases.scene import NAMES, ROOT, release_named
from tests.support.redis_servers import RedisServer


def check_out(release, folder):
    """Export the release's code, and link today's folders of these tests into it."""
    archive = subprocess.check_output(["git", "archive", release.commit], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    for name in ("releases", *NAMES):
        shutil.rmtree(folder / "tests" / name, ignore_errors=True)
        (folder / "tests" / name).symlink_to(ROOT / "tests" / name)


def make_data(release, code):
    """Have the release write its data, on top of the data of the release before it."""
    shutil.rmtree(release.data, ignore_errors=True)
    release.data.mkdir()
    redis = RedisServer()
    with tempfile.TemporaryDirectory() as folder:
        if earlier := NAMES[: NAMES.index(release.name)]:
            unpack(release_named(earlier[-1]), redis, folder)
        with redis:
            version = redis.client.info()["redis_version"]
            assert version.startswith("7.0."), f"Redis 7.0 may not read a dump by {version}."
            run("tests.releases.generator.writing", code, release.environment(redis.url, folder))
            redis.client.save()
            shutil.copy(redis.folder / "dump.rdb", release.data)
        database = Path(folder, "site.sqlite3")
        with closing(sqlite3.connect(database)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (release.data / "site.sqlite3.gz").write_bytes(gzip.compress(database.read_bytes(), mtime=0))


def make_answers(release, code):
    questions = import_module(f"tests.{release}.generator.questions").QUESTIONS
    answers, problems = {}, []
    for way in release.ways:
        for topic, given in ask(release, way, questions, code).items():
            first = answers.setdefault(topic, given)
            for question, answer, before in zip(questions[topic], given, first, strict=True):
                if isinstance(answer, dict) and "crashed" in answer:
                    problems.append(f"{question}\n{answer['crashed']}")
                elif answer != before:
                    problems.append(f"The release answers otherwise when {way}: {question}")
                    problems += differences(before, answer)
    assert not problems, "\n".join(dict.fromkeys(problems))
    release.answers.mkdir(exist_ok=True)
    for topic, given in answers.items():
        pairs = [{"ask": one, "answer": other} for one, other in zip(questions[topic], given, strict=True)]
        (release.answers / f"{topic}.json").write_text(readable(pairs) + "\n", encoding="utf-8")


def make_surface(release, code):
    with RedisServer() as redis, tempfile.TemporaryDirectory() as folder:
        printed = run("tests.releases.generator.describing", code, release.environment(redis.url, folder))
    release.surface.write_text(readable(json.loads(printed)) + "\n", encoding="utf-8")


parser = argparse.ArgumentParser(description="Makes synthetic data with a release, and records its answers.")
parser.add_argument("release", choices=NAMES)
parser.add_argument("--keep-data", action="store_true", help="only ask again, after adding a question")
options = parser.parse_args()
chosen = release_named(options.release)
with tempfile.TemporaryDirectory() as checkout:
    check_out(chosen, Path(checkout))
    if not options.keep_data:
        make_data(chosen, checkout)
        make_surface(chosen, checkout)
    make_answers(chosen, checkout)
