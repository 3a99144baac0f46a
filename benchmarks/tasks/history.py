"""Work on history that only this release can do."""

from django.core.management import call_command
from more_itertools import constrained_batches, consume

from benchmarks.stocked_days import FIRST, send_hits, sql_bytes, visits_of
from tallyboard.conf import get_config
from tallyboard.periods import EARLIEST_DAY, LATEST_DAY
from visits.counters.sites import Site
from visits.history import catalogue, pieces, sealing
from visits.history.catalogue import Change
from visits.history.duckdb_engine import session
from visits.history.parts import tables_of, write_part
from visits.history.schema import TABLES
from visits.history.snapshot import History
from visits.ingest.sender import Sender
from visits.queries.visitors import settle_visitors
from visits.stats import sql
from visits.upgrades.days import upgrade_days


def sql_bytes_a_visit() -> float:
    site = Site.open()
    return sql_bytes(site) / sum(day.totals.visits for day in History(site).days.values())


def count_parts() -> int:
    return len(catalogue.read_parts(Site.open().name, EARLIEST_DAY, LATEST_DAY))


def export(kind: str) -> None:
    path = get_config().data_dir / f"hits.{kind}"
    call_command("export_hits", "--include-users", output=str(path), **{"from": FIRST, "to": FIRST})
    path.unlink()


def ask(text: str) -> None:
    sql(text)


def write_backlog(count: int) -> None:
    """Leave late hits of the first day's visitors in the journal."""
    site = Site.open()
    hits = [hit for visit in visits_of(site, 0, count) for hit in visit]
    send_hits(Sender(is_live=True), site, sorted(hits, key=lambda hit: hit.time))


def seal() -> None:
    sealing.seal_everything(site := Site.open())
    consume(settle_visitors(site))


def join() -> None:
    """Join as many of the first day's parts as one part may hold, which is the largest join that there is."""
    site = Site.open().name
    head, every = catalogue.read_head(site), catalogue.read_parts(site, FIRST, FIRST)
    parts = list(next(constrained_batches(every, sealing.FULL_ROWS, get_len=lambda part: part.rows)))
    pieces.bring_here(parts, TABLES)
    with session() as work:
        whole = write_part(work, site, tables_of(parts))
    assert whole
    sealing.store(head, Change(added=[whole], retired=parts))


def upgrade() -> None:
    if not sum(upgrade_days(Site.open())):
        raise RuntimeError("There was no day to upgrade.")
