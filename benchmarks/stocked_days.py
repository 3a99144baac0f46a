"""Fills a site with sealed days of synthetic traffic."""

from datetime import date
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any

from more_itertools import consume

from benchmarks.workload import visits
from tallyboard.conf import get_config
from tallyboard.periods import DAY, LATEST_DAY
from tallyboard.redis.connection import get_redis, scan
from visits import response_times
from visits.counters.day_keys import day_keys
from visits.counters.sites import Site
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

_LIKE_A_BROWSER = HitFlag.SERVER | HitFlag.BROWSER_HEADERS | HitFlag.REFERRED
_LANGUAGES = ("en-US", "en-GB", "de", "fr", "es", "pt-BR", "sv", "ja")


def stock(site: Site, days: int, visits_a_day: int) -> None:
    for day in range(WRITTEN_DAYS):
        send_visits(site, visits_of(site, day, visits_a_day))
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
    send_hits(sender := Sender(), site, hits)
    sender.settle(site)


def send_hits(sender: Sender, site: Site, hits: list[Hit]) -> None:
    for at in range(0, len(hits), BATCH_SIZE):
        batch = sender.new_batch(site.name)
        batch.hits = hits[at : at + BATCH_SIZE]
        for position, hit in enumerate(batch.hits):
            batch.tally(hit.time, TIMING, hit.route, response_times.bucket(0.005 + position / 5000))
        sender.send(batch)


def send_live(site: Site, hits: list[Hit]) -> None:
    """Write today's hits a minute at a time, with housekeeping after each, and then seal the rest."""
    sender = Sender(is_live=True)
    for _, of_minute in groupby(hits, lambda hit: hit.time // 60):
        send_hits(sender, site, list(of_minute))
        keep_history(site)
    keep_history(site, seals_all=True)
    pieces.sweep(site.name, at_once=True)


def sql_bytes(site: Site) -> int:
    """Return the size of every value that history has in SQL, without the parts that wait to be swept."""
    pieces.sweep(site.name, at_once=True)
    rows = chain.from_iterable(
        catalogue.rows_of(model, site.name).values_list() for model in catalogue.MODELS
    )
    return sum(len(one if isinstance(one, bytes | memoryview) else str(one)) for row in rows for one in row)


def _copy_days(site: Site, days: int) -> None:
    """Seal a shifted copy of a written day for each later one, and join the parts as housekeeping would."""
    summaries, redis = catalogue.read_days(site.name, FIRST, LATEST_DAY), get_redis()
    written = list(summaries)
    for keys in filter(None, scan(site.keys("visit:*"))):
        redis.unlink(*keys)  # They would expire within the hour.
    for number in range(len(written), days):
        original, day = written[number % len(written)], FIRST + DAY * number
        parts = catalogue.read_parts(site.name, original, original)
        pieces.bring_here(parts, TABLES)
        shift = round(1000 * (site.calendar.start_of(day) - site.calendar.start_of(original)))
        moved: dict[str, Any] = {time: sql(time + " + {shift}", shift=shift) for time in ("time", "midnight")}
        moved["day"] = day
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
        sources, targets = (
            chain(*day_keys(site.keys, one, ["purchase"]).values()) for one in (original, day)
        )
        copies = redis.pipeline().zadd(site.keys.days, {str(day): 0})
        for source, target in zip(sources, targets, strict=True):
            copies.copy(source, target)
        copies.execute()
