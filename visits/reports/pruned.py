"""Which days retention has taken data from. What rests on such a day is unknown, never zero."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date
from itertools import takewhile
from typing import Literal

from tallyboard.periods import DAY, EARLIEST_DAY, each_day
from visits.counters.sites import Site, policy_of
from visits.history.snapshot import History
from visits.reports.labels import days_label

# Those of the KEEP_DAYS setting.
Kind = Literal["hours", "breakdowns", "users", "events", "days"]

_WHAT: dict[Kind, str] = {
    "hours": "has deleted the visitors by hour",
    "breakdowns": "has deleted the breakdowns",
    "users": "has deleted the record of who was active",
    "events": "has deleted the event log",
    "days": "keeps nothing",
}


def pruned_days(site: Site, kind: Kind, first: date, last: date) -> list[date]:
    """The days of the range that lack this kind of data, oldest first. A deleted day lacks every kind."""
    history = History(site, first, last)
    # A deleted day leaves no mark, so the setting has to say which they are.
    expired = each_day(max(first, EARLIEST_DAY), min(last, _last_expired(site, "days")))
    found = set(expired).difference(history.days)
    if kind == "events":
        found.update(_without_log(history))
    elif kind != "days":
        found.update(day for day, one in history.days.items() if kind in one.pruned)
    return sorted(found)


def pruned_among(site: Site, kind: Kind, days: Collection[date]) -> set[date]:
    """The same for days that need not follow one another."""
    return set(days).intersection(pruned_days(site, kind, min(days), max(days))) if days else set()


def pruned_notice(kind: Kind, days: Collection[date], outcome: str = "What rests on it is not known.") -> str:
    """Empty if there are no such days."""
    if not days:
        return ""
    return f"Data retention {_WHAT[kind]} for {days_label(days)}. {outcome}"


def gap_notices(site: Site, needed: Iterable[tuple[Kind, date, date]], outcome: str) -> list[str]:
    """Return one for each kind of data that is missing on any of the days from which it is needed."""
    lacking = defaultdict[Kind, set[date]](set)
    for kind, first, last in sorted(needed):
        lacking[kind].update(pruned_days(site, kind, first, last))
    return [pruned_notice(kind, days, outcome) for kind, days in lacking.items() if days]


def _without_log(history: History) -> list[date]:
    """Goals outlive the log, so they tell which days before its beginning had events."""
    last_expired = _last_expired(history.site, "events")
    days = [
        day
        for day, one in takewhile(lambda pair: not pair[1].logged, history.days.items())
        if one.counts["event hits"] or ("breakdowns" in one.pruned and day <= last_expired)
    ]
    earlier = (
        History(history.site, last=history.first - DAY).days.values()
        if days and history.first > EARLIEST_DAY
        else ()
    )
    return [] if any(one.logged for one in earlier) else days


def _last_expired(site: Site, kind: Kind) -> date:
    kept, today = getattr(policy_of(site), kind), site.calendar.today()
    return today - DAY * (kept + 1) if kept and kept < (today - EARLIEST_DAY).days else date.min
