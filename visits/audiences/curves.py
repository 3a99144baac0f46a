"""Retention for each first source, campaign or value of a property, to lay side by side."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from typing import Literal

from django.template.defaultfilters import pluralize

from tallyboard.errors import InvalidInput
from tallyboard.periods import EARLIEST_DAY, Unit
from visits.audiences.filters import WHY_UNKNOWN
from visits.audiences.retention import Cohort, CohortTable, CurvePoint, curve_of
from visits.counters.event_names import require_event_name
from visits.counters.users import UserSet, bitmap_of
from visits.dimensions import FIXED_AT_ENTRY, OTHER
from visits.history.snapshot import History
from visits.queries.audiences import UserValues, values_of_first_events, values_of_first_visits
from visits.queries.min_people import MIN_PEOPLE
from visits.reports.filters import PROPERTY
from visits.values import valid_name

MAX_GROUPS = 20

# Users with one value; with any of the rarer ones; with none; and those of whom the stored days cannot say.
GroupKind = Literal["value", "other", "none", "unknown"]


@dataclass(frozen=True)
class CurveGroup:
    kind: GroupKind
    value: str  # Empty unless that is its kind.
    users: int
    curve: list[CurvePoint]
    cohorts: list[Cohort]


@dataclass(frozen=True)
class Curves:
    users: int
    curve: list[CurvePoint]  # Everyone's.
    cohorts: list[Cohort]
    groups: list[CurveGroup]  # Each user is in one. The values come first, largest first.
    notices: list[str]


def retention_curves(
    by: str,
    unit: Unit = "week",
    periods: int = 12,
    last: date | None = None,
    *,
    event: str | None = None,
    start: str | None = None,
    back: str | None = None,
    first_time: bool = True,
    rare_values: bool = True,
    site: str | None = None,
) -> Curves:
    """`retention`, split by a dimension of each user's first visit, or by `property.NAME`.

    The property is that of the user's first `event`, which by default is `start`. Without `rare_values`, a
    value that only one or two users have is not named.
    """
    table = CohortTable.of(unit, periods, last, start, back, first_time, site)
    users = set(UserSet(table.site, table.users()))
    by_value, unknown = _values_of(table, users, by, event)
    fewest = 1 if rare_values else MIN_PEOPLE
    values = [value for value, some in by_value.items() if value != OTHER and len(some) >= fewest]
    values = sorted(values, key=lambda value: (-len(by_value[value]), value))[:MAX_GROUPS]
    found: dict[tuple[GroupKind, str], Collection[str]] = {("value", one): by_value[one] for one in values}
    found["other", ""] = [user for value in by_value.keys() - set(values) for user in by_value[value]]
    found["none", ""] = users.difference(unknown, *by_value.values())
    found["unknown", ""] = unknown
    members = {name: some for name, some in found.items() if some}
    everyone, *tables = table.count([bitmap_of(table.site, some) for some in members.values()])
    groups = [
        CurveGroup(kind, value, len(some), curve_of(cohorts), cohorts)
        for ((kind, value), some), cohorts in zip(members.items(), tables, strict=True)
    ]
    return Curves(len(users), curve_of(everyone), everyone, groups, _notices(groups, by, rare_values))


def _values_of(table: CohortTable, users: set[str], by: str, event: str | None) -> UserValues:
    site = table.site
    if by in FIXED_AT_ENTRY:
        if event:
            raise InvalidInput("An event is only needed to split by one of its properties.")
        are_new = table.first_time and not table.start
        history = History(site, table.starts[0].first if are_new else EARLIEST_DAY, table.today)
        return values_of_first_visits(history, users, by)
    if not (isinstance(by, str) and by.startswith(PROPERTY)):
        raise InvalidInput(
            f"Retention is split by {PROPERTY}NAME or one of {', '.join(FIXED_AT_ENTRY)}, not {by!r:.60}."
        )
    if not (event := event or table.start):
        raise InvalidInput("Name the event that has the property.")
    require_event_name(site, event)
    name = valid_name(by.removeprefix(PROPERTY), "A property's name")
    return values_of_first_events(History(site, last=table.today), users, valid_name(event), name)


def _notices(groups: list[CurveGroup], by: str, rare_values: bool) -> list[str]:
    sizes, found = {group.kind: group.users for group in groups}, []
    if count := sizes.get("unknown"):
        what, why = ("visit", WHY_UNKNOWN)
        if by.startswith(PROPERTY):
            what, why = "such event", "It is no longer in the log."
        found.append(f"The first {what} of {count:,} user{pluralize(count)} is not known. {why}")
    if list(sizes) == ["none"]:
        found.append(f"None of these users has a value of “{by.removeprefix(PROPERTY)}”.")
    if "other" in sizes and not rare_values:
        found.append(f"A value that fewer than {MIN_PEOPLE} users share needs the permission to see users.")
    return found
