"""Fills a site with archived days of synthetic traffic, and writes the same rows for a peer."""

import csv
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from more_itertools import consume

from benchmarks.workload import visits
from tallyboard.conf import get_config
from tallyboard.periods import DAY
from tallyboard.redis.connection import get_redis, scan
from visits import response_times
from visits.counters.day_keys import day_keys
from visits.counters.sites import Site
from visits.dimensions import DIMENSIONS
from visits.history import catalogue, pieces, sealing
from visits.history.catalogue import Change
from visits.history.duckdb_engine import session
from visits.history.edits import Edit, edited
from visits.history.parts import tables_of, write_part
from visits.history.schema import TABLES
from visits.history.sql import TRUE, sql
from visits.hits import TIMING, Hit, HitFlag, Location
from visits.housekeeping.history import keep_history
from visits.ingest.classify.accounts import Account
from visits.ingest.classify.classifier import Classifier, ResolvedPath, SeenRequest
from visits.ingest.sender import BATCH_SIZE, Sender

FIRST = date(2024, 1, 1)
WRITTEN_DAYS = 3  # These go through the write path. The other days are copies of them.

_AT_ENTRY = [one for one in DIMENSIONS if one.scope == "entry"]
_GATHERED = [one for one in DIMENSIONS if one.scope == "hit"]
_LIKE_A_BROWSER = HitFlag.SERVER | HitFlag.BROWSER_HEADERS | HitFlag.REFERRED
_LANGUAGES = ("en-US", "en-GB", "de", "fr", "es", "pt-BR", "sv", "ja")


def stock(site: Site, days: int, visits_a_day: int, peer_folder: Path | None = None) -> None:
    for day in range(WRITTEN_DAYS):
        send_visits(site, made := visits_of(site, day, visits_a_day))
        if peer_folder:
            _write_rows(peer_folder, site, day, made)
    archive_with_copies(site, days)


def send_visits(site: Site, made: list[list[Hit]]) -> None:
    send(site, sorted((hit for visit in made for hit in visit), key=itemgetter(0)))


def archive_with_copies(site: Site, days: int) -> None:
    keep_history(site, seals_all=True)
    _copy_days(site, days)


def visits_of(site: Site, day: int, count: int) -> list[list[Hit]]:
    """Each has a visitor of its own, so that both sides agree on where visits begin."""
    classifier, start, made = Classifier(get_config()), site.calendar.start_of(FIRST + DAY * day), []
    for number, visit in enumerate(islice(visits(day), count)):
        account = Account(str(day * count // 2 + number) if visit.user else "")
        language = _LANGUAGES[ord(visit.country[0]) % len(_LANGUAGES)]
        request = (
            f"{day} {number}",
            visit.agent,
            visit.referrer,
            visit.query,
            "",
            Location(visit.country),
            account,
        )
        time, hits = start + number * 78_000 / count, []
        for page in visit.pages:
            place = ResolvedPath(page, f"/section-{int(page[10:-1]) % 40}/<id>/", False, "")
            hits.append(classifier.hit(SeenRequest(time, place, *request, (language,), _LIKE_A_BROWSER)))
            time += 5 + (number * 7919 + len(hits) * 104_729) % 90_001 / 1000
        made.append(hits)
    return made


def send(site: Site, hits: list[Hit]) -> None:
    sender = Sender()
    for at in range(0, len(hits), BATCH_SIZE):
        batch = sender.new_batch(site.name)
        batch.hits = hits[at : at + BATCH_SIZE]
        for position, hit in enumerate(batch.hits):
            batch.tally(hit.time, TIMING, hit.route, response_times.bucket(0.005 + position / 5000))
        sender.send(batch)
    sender.settle(site)


def _write_rows(folder: Path, site: Site, day: int, made: list[list[Hit]]) -> None:
    start = site.calendar.start_of(FIRST + DAY * day)
    visit_rows: list[Sequence[Any]] = []
    hit_rows: list[Sequence[Any]] = []
    for number, hits in enumerate(made):
        first = hits[0]
        who = (day, number, first.user or -(day * len(made) + number + 1), first.user or "-")
        measures = (int(first.time - start) // 3600, len(hits), int(hits[-1].time - first.time))
        visit_rows.append([*who, *measures, *(one.read(first) for one in _AT_ENTRY), hits[-1].page])
        seen = set()
        for hit in hits:
            values = [(one.name, one.read(hit)) for one in _GATHERED]
            firsts = [pair not in seen for pair in values]
            hit_rows.append(
                [*who, first.origin.source, first.software.device, *dict(values).values(), *firsts]
            )
            seen.update(values)
    shared, gathered = ["written", "visit", "visitor", "user"], [one.name for one in _GATHERED]
    of_visits = [*shared, "hour", "views", "seconds", *(one.name for one in _AT_ENTRY), "exit_page"]
    write_csv(folder / f"visits-{day}.csv", of_visits, visit_rows)
    of_hits = [*shared, "source", "device", *gathered, *(f"is_first_of_{name}" for name in gathered)]
    write_csv(folder / f"hits-{day}.csv", of_hits, hit_rows)


def write_csv(path: Path, header: list[str], rows: Iterable[Sequence[Any]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def _copy_days(site: Site, days: int) -> None:
    """Seal a shifted copy of a written day for each later one, and join the parts as housekeeping would."""
    written = [FIRST + DAY * day for day in range(WRITTEN_DAYS)]
    summaries, redis = catalogue.read_days(site.name, written[0], written[-1]), get_redis()
    for keys in filter(None, scan(site.keys("visit:*"))):
        redis.unlink(*keys)  # They would expire within the hour.
    for number in range(WRITTEN_DAYS, days):
        original, day = written[number % WRITTEN_DAYS], FIRST + DAY * number
        parts = catalogue.read_parts(site.name, original, original)
        pieces.bring_here(parts, TABLES)
        shift = round(1000 * (site.calendar.start_of(day) - site.calendar.start_of(original)))
        moved = {"day": day, **{time: sql(time + " + {shift}", shift=shift) for time in ("time", "midnight")}}
        edits = {
            table: Edit(TRUE, {name: value for name, value in moved.items() if name in columns})
            for table, columns in TABLES.items()
        }
        with session() as work:
            part = write_part(work, site.name, edited(tables_of(parts, original, original), edits))
        assert part
        sealing.store(catalogue.read_head(site.name), Change([part], days={day: summaries[original]}))
        consume(sealing.join_parts(site))
        pieces.sweep(site.name, at_once=True)
        sources, targets = (chain(*day_keys(site.keys, one, ()).values()) for one in (original, day))
        copies = redis.pipeline().zadd(site.keys.days, {str(day): 0})
        for source, target in zip(sources, targets, strict=True):
            copies.copy(source, target)
        copies.execute()
