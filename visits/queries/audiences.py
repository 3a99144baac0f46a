"""The users whose visits or events pass some conditions, and the values that users began with."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from more_itertools import map_reduce

from visits.counters.bitmaps import read_union
from visits.counters.users import bitmap_of
from visits.history.snapshot import History
from visits.history.sql import FALSE, Sql, all_of, is_among, name, sql
from visits.queries.conditions import HasProperty
from visits.queries.first_visits import days_with_unnamed_users, first_events, first_visits, listed_users
from visits.queries.matching import key_of, kind_of, property_label, property_value
from visits.queries.selection import Selection


class Passing(NamedTuple):
    """Two bitmaps of users."""

    sure: bytes
    doubted: bytes  # Some of their visits or events cannot say. Others of them may have passed.


class UserValues(NamedTuple):
    by_value: dict[str, list[str]]  # Under each value's most common spelling. Users without one are left out.
    unknown: list[str]


def users_who_visited(selection: Selection) -> Passing:
    history = selection.history
    blind = {day for day, one in history.days.items() if one.totals.visits and not selection.can_answer(day)}
    blind.update(days_with_unnamed_users(history), _days_with_blind_visits(selection))
    return _passing(selection, selection.visits, blind, history.site.keys.users)


def users_who_did(selection: Selection, event: str) -> Passing:
    history = selection.history
    blind = {
        day for day, one in history.days.items() if event not in one.logged or not selection.can_answer(day)
    }
    blind.update(_days_with_blind_visits(selection))
    events = sql("(SELECT * FROM {events} WHERE event = {event})", events=selection.events, event=event)
    return _passing(selection, events, blind, lambda day: history.site.keys.event_users(day, event))


def by_first_visit(selection: Selection, user_ids: Iterable[str]) -> Passing:
    """Judge these users. The history must reach back to their first day."""
    firsts, unknown = first_visits(selection.history, listed_users(user_ids))
    passes = sql("link IN (SELECT link FROM {visits})", visits=selection.visits)
    return _judged(selection.history, firsts, passes, _is_blind(selection), unknown)


def by_first_event(selection: Selection, event: str) -> Passing:
    """A property is asked of the event itself, so that it needs no visit."""
    own = [one for one in selection.conditions if isinstance(one, HasProperty)]
    of_visit = replace(selection, conditions=[one for one in selection.conditions if one not in own])
    tests = (sql("{matches} <> {negated}", matches=one.event_matches, negated=one.negated) for one in own)
    firsts, unknown = first_events(selection.history, event)
    is_blind = _is_blind(of_visit) if of_visit.conditions else FALSE
    return _judged(selection.history, firsts, all_of([of_visit.event_passes, *tests]), is_blind, unknown)


def values_of_first_visits(history: History, user_ids: Collection[str], dimension: str) -> UserValues:
    firsts, unknown = first_visits(history, listed_users(user_ids))
    rows = sql(
        "(SELECT firsts.user_id, {column} AS label FROM {firsts} AS firsts JOIN visits USING (link))",
        column=name(dimension),
        firsts=firsts,
    )
    return _by_value(history, rows, key_of(kind_of(dimension), Sql("label")), unknown)


def values_of_first_events(history: History, user_ids: Collection[str], event: str, named: str) -> UserValues:
    firsts, unknown = first_events(history, event)
    rows = sql(
        "(SELECT user_id, {label} AS label FROM {firsts} WHERE user_id IN ({users}) AND {value} <> '')",
        label=property_label(sql("properties[{name}]", name=named)),
        firsts=firsts,
        users=listed_users(user_ids),
        value=property_value(named),
    )
    return _by_value(
        history, rows, key_of("property", Sql("label")), [one for one in unknown if one in user_ids]
    )


def _by_value(history: History, rows: Sql, key: Sql, unknown: list[str]) -> UserValues:
    query = sql("SELECT {key}, label, list(user_id) FROM {rows} GROUP BY ALL", key=key, rows=rows)
    by_key: dict[str | None, dict] = map_reduce(
        history.rows(query), lambda row: row[0], lambda row: row[1:], dict
    )
    unknown = [*unknown, *by_key.pop(None, {}).get(None, ())]
    by_key.pop("", None)
    found = {}
    for spellings in by_key.values():
        sizes = Counter({label: len(users) for label, users in spellings.items()})
        found[max(sizes, key=lambda one: (sizes[one], one))] = [
            user for some in spellings.values() for user in some
        ]
    return UserValues(found, unknown)


def _days_with_blind_visits(selection: Selection) -> list[date]:
    blind = selection.blind_visits
    return (
        [day for (day,) in selection.rows(sql("SELECT DISTINCT day FROM {rows}", rows=blind))]
        if blind
        else []
    )


def _is_blind(selection: Selection) -> Sql:
    """Return the test for a row with a `day` and a `link`, whose visit cannot say whether it passes."""
    days, blind = selection.history.days, selection.blind_visits
    return sql(
        "({on_days} OR {of_visit})",
        on_days=is_among("day", (day for day in days if not selection.can_answer(day))),
        of_visit=sql("link IN (SELECT link FROM {visits})", visits=blind) if blind else FALSE,
    )


def _passing(
    selection: Selection, rows: Sql, blind: Iterable[date], key_of_day: Callable[[date], str]
) -> Passing:
    site = selection.history.site
    found = selection.rows(sql("SELECT DISTINCT user_id FROM {rows} WHERE user_id <> ''", rows=rows))
    return Passing(
        bitmap_of(site, (user for (user,) in found)), read_union(site, list(map(key_of_day, blind)))
    )


def _judged(history: History, firsts: Sql, passes: Sql, is_blind: Sql, unknown: list[str]) -> Passing:
    query = sql(
        "SELECT user_id, {is_blind} AS is_blind FROM {firsts} WHERE is_blind OR {passes}",
        is_blind=is_blind,
        firsts=firsts,
        passes=passes,
    )
    found = map_reduce(history.rows(query), lambda row: row[1], lambda row: row[0])
    site = history.site
    return Passing(bitmap_of(site, found.get(False, ())), bitmap_of(site, [*unknown, *found.get(True, ())]))
