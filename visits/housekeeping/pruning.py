"""Applies the KEEP_DAYS setting."""

from collections import Counter
from contextlib import suppress
from datetime import date
from functools import partial

from tallyboard.periods import DAY, EARLIEST_DAY
from tallyboard.redis.clock import agreed_now
from visits.counters import day_keys
from visits.counters.event_names import event_names
from visits.counters.sites import Site, policy_of
from visits.counters.unions import unsettled_days
from visits.events.log import count_deleted
from visits.history import catalogue, inbox
from visits.history.edits import Edit
from visits.history.errors import UnreadableDay
from visits.history.rewriting import rewrite
from visits.history.snapshot import retrying
from visits.history.sql import is_among, sql
from visits.history.summaries import DaySummary
from visits.housekeeping.days import delete_days
from visits.models import HistoryDay
from visits.upgrades.old_keys import old_days

Kinds = dict[date, set[str]]


def apply_keep_days(site: Site) -> Counter[str]:
    """Return how much was deleted. Keeping N days keeps today and the N whole days before it."""
    done = Counter[str]()
    if inbox.why_not_saved_here(site, catalogue.read_head(site.name)):
        return done
    today = site.calendar.day_of(agreed_now())
    last_to_go = {
        kind: today - DAY * (days + 1)
        for kind, days in policy_of(site)
        if days and days < (today - EARLIEST_DAY).days
    }
    # What cannot be read waits, and holds up nothing else.
    if last := last_to_go.pop("days", None):
        with suppress(UnreadableDay):
            done["days deleted"] = delete_days(site, EARLIEST_DAY, last, remember_users=True)
    if last := last_to_go.pop("events", None):
        with suppress(UnreadableDay):
            done["events deleted"] = _delete_events(site, last)
    if due := _due(site, last_to_go):
        with suppress(UnreadableDay):
            _prune(site, due)
            done["days pruned"] = len(due)
    return +done


def _delete_events(site: Site, last: date) -> int:
    rows = catalogue.rows_of(HistoryDay, site.name).filter(day__lte=last, summary__contains='"logged ')
    if not (first := rows.order_by("day").values_list("day", flat=True).first()):
        return 0
    return count_deleted(rewrite(site.name, {"events": Edit(sql("day <= {last}", last=last))}, first, last))


def _due(site: Site, last_to_go: dict[str, date]) -> Kinds:
    """A day waits until it has all its hits, and its hours are merged."""
    if not last_to_go:
        return {}
    last = max(last_to_go.values())
    waiting = {*unsettled_days(site), *old_days(site, EARLIEST_DAY, last)}
    rows = catalogue.rows_of(HistoryDay, site.name).filter(day__lte=last)
    due = {}
    for day, pruned, awaits_pruning in rows.values_list("day", "pruned", "awaits_pruning"):
        kinds = {*pruned.split(), *(kind for kind, until in last_to_go.items() if day <= until)}
        if day not in waiting and (awaits_pruning or kinds != set(pruned.split())):
            due[day] = kinds
    return due


def _prune(site: Site, due: Kinds) -> None:
    """The note comes first, so that no reader takes what is missing for nothing."""
    retrying(partial(_note, site.name, due))
    names = event_names(site)
    for day, kinds in due.items():
        day_keys.prune_day(site.keys, day, names, kinds)
    if days := [day for day, kinds in due.items() if "breakdowns" in kinds]:
        edits = dict.fromkeys(["visits", "hits", "requests"], Edit(is_among("day", days)))
        rewrite(site.name, edits, min(days), max(days), keeps_totals=True)
    if days := [day for day, kinds in due.items() if "users" in kinds and "breakdowns" not in kinds]:
        edit = Edit(is_among("day", days), {"user_id": None, "signed_in": None})
        rewrite(site.name, {"visits": edit}, min(days), max(days))
    retrying(partial(_note, site.name, due, is_done=True))


def _note(site: str, due: Kinds, is_done: bool = False) -> None:
    with catalogue.changing(catalogue.read_head(site)), catalogue.editing_days(site, due.keys()) as rows:
        for day, row in rows.items():
            if "breakdowns" in due[day]:
                row.summary = DaySummary.decode(row.summary, row.pruned).without_suspected().encode()
            row.pruned, row.awaits_pruning = " ".join(sorted(due[day])), not is_done
