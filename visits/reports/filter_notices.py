"""What a filter could not do: a value that matched nothing, or a day that cannot answer it."""

from collections.abc import Iterator

from more_itertools import map_reduce

from visits.dimensions import LABELS, OTHER
from visits.queries.conditions import HasProperty, HasValue
from visits.queries.min_people import MIN_PEOPLE
from visits.reports.filters import Filter
from visits.reports.hints import did_you_mean
from visits.reports.labels import days_label, value_label
from visits.reports.traffic import Traffic

_MOST_SPELLINGS = 5
_LONGEST_SHOWN = 100


def filter_notices(traffic: Traffic) -> Iterator[str]:
    if traffic.lacks_lists:
        return
    unanswered = ((one.label, day) for day, filters in traffic.unanswered_days.items() for one in filters)
    for label, days in map_reduce(unanswered, lambda pair: pair[0], lambda pair: pair[1]).items():
        yield (
            f"{label} is not known for the visits of {days_label(days)}, so this filter "
            "cannot answer for those days."
        )
    if count := traffic.selection.count_blind_visits():
        asks_who = any(one.dimension in ("signed_in", "audience") for one in traffic.query.filters)
        lack = "do not say who made them" if asks_who else "were recorded without that detail"
        yield f"Visits that {lack} cannot answer this filter, and are left out: {count:,}."
    for one, condition in zip(traffic.query.filters, traffic.conditions, strict=True):
        asked = condition.dimension if isinstance(condition, HasValue) else ""
        if lumped := [day for day, summary in traffic.history.days.items() if summary.lumps(asked)]:
            yield (
                f"For {days_label(lumped)}, some values of "
                f"{LABELS[asked]} were stored only as “{OTHER}”, so this filter may miss "
                "visits there."
            )
        if isinstance(condition, HasValue | HasProperty) and not traffic.is_unanswered:
            yield from _of_values(traffic, one, condition.spellings(traffic.history))


def _of_values(traffic: Traffic, one: Filter, spellings: dict[str, list[str]]) -> Iterator[str]:
    if one.dimension == "page_group":
        if not any(spellings.values()):
            yield f"No page of the group “{', '.join(one.values)}” was seen in this range."
        return
    unmatched = [value for value, stored in spellings.items() if not stored]
    counts = traffic.counts(one.dimension) if unmatched and one.dimension in LABELS else {}
    for value in unmatched:
        yield _unmatched(traffic, one, value_label(one.dimension, value)[:_LONGEST_SHOWN], counts)
    for value, stored in spellings.items():
        if len(stored) > 1 and not one.is_pattern:
            shown = ", ".join(f"“{spelling}”" for spelling in sorted(stored)[:_MOST_SPELLINGS])
            yield f"{one.label} “{value}” matches {len(stored)} spellings: {shown}."


def _unmatched(traffic: Traffic, one: Filter, typed: str, counts: dict[str, int]) -> str:
    outcome = ", so it leaves nobody out" if one.negated else ""
    if one.property_name and traffic.query.may_see != "users":
        hint = f" A value that fewer than {MIN_PEOPLE} people share needs the permission to see users."
    elif "*" in typed and not one.is_pattern:
        hint = " For * to stand for any text, use “matches”, which is ~= in an address."
    else:
        hint = did_you_mean(typed, one.dimension, counts)
    return f"{one.label} “{typed}” matches no visit in this range{outcome}.{hint}"
