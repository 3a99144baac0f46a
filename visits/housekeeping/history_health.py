"""What the Health page and the metrics say of where a site's history is."""

from datetime import date
from typing import NamedTuple

from django import db

from tallyboard.app_data import Finding
from tallyboard.errors import TallyboardError
from tallyboard.periods import EARLIEST_DAY, LATEST_DAY
from visits.counters import journal
from visits.counters.sites import Site
from visits.history import catalogue, inbox
from visits.history.assembling import lines_in
from visits.history.errors import sparing_transaction
from visits.history.snapshot import retrying
from visits.housekeeping.history import LAST_FAILURE
from visits.models import HistoryDay
from visits.upgrades.old_keys import old_days


class ClosedDays(NamedTuple):
    """The days before today."""

    in_sql: list[date]
    waiting: list[date]  # Some of their hits are only in Redis.


def days_in_redis(site: Site) -> set[date]:
    """Return the days that have hits in the journal, or have yet to be upgraded."""
    in_journal = {journal.day_of(line) for page in journal.pages(site) for line in lines_in(page)}
    return in_journal.union(old_days(site, EARLIEST_DAY, LATEST_DAY))


def closed_days(site: Site) -> ClosedDays:
    today, waiting = site.calendar.today(), days_in_redis(site)
    closed = [day for day in site.recorded_days() if day < today]
    return ClosedDays(
        [day for day in closed if day not in waiting], [day for day in closed if day in waiting]
    )


def days_lacking_in_sql(site: Site, first: date = EARLIEST_DAY, last: date = LATEST_DAY) -> list[date]:
    """Return the recorded days of which neither Redis nor this database has the hits."""
    lacking = set(site.recorded_days(first, last)) - days_in_redis(site)

    def in_inbox() -> set[date]:
        entries = inbox.entries_in(site.name, inbox.waiting(site.name, first, last))
        return set(map(journal.day_of, lines_in(entries)))

    return sorted(lacking - retrying(in_inbox) - _days_in_sql(site))


def history_finding(section: str, site: Site) -> Finding:
    in_sql, waiting = closed_days(site)
    try:
        with sparing_transaction():
            warning = _warning(site) if site.is_looked_after_here() else ""
    except db.Error as error:
        warning = f"Hits stay in Redis, because SQL cannot be used. Has `migrate` been run? It said: {error}"
    except TallyboardError as error:
        warning = str(error)
    return Finding(
        section, "Closed days in SQL", f"{len(in_sql):,} of {len(in_sql) + len(waiting):,}", warning
    )


def _warning(site: Site) -> str:
    if reason := inbox.why_not_saved_here(site, catalogue.read_head(site.name)):
        return reason
    if days := days_lacking_in_sql(site):
        return (
            f"This database lacks {len(days):,} of the saved days, from {days[0]} to {days[-1]}. Restore a "
            "backup, or delete those days."
        )
    if days := sorted(_days_in_sql(site).difference(site.recorded_days())):
        return (
            f"SQL holds {len(days):,} days, from {days[0]} to {days[-1]}, that Redis does not know. Their "
            "users are missing from audiences. Restore a backup."
        )
    return f"The last try to save history failed: {cause}" if (cause := site.noted(LAST_FAILURE)) else ""


def _days_in_sql(site: Site) -> set[date]:
    return set(catalogue.rows_of(HistoryDay, site.name).values_list("day", flat=True))
