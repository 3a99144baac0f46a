"""Turns a query's filters and goal into what is asked of each visit."""

from collections.abc import Callable

from django_countries import countries

from tallyboard.errors import InvalidInput
from visits.counters.sites import Site
from visits.history.errors import explaining_sql
from visits.history.sql import TRUE, Sql
from visits.models import SavedPageGroup
from visits.queries.conditions import AmongUsers, Condition, HasProperty, HasValue, SignedIn
from visits.queries.matching import Kind, ValueMatcher, as_pattern, kind_of
from visits.reports.filters import Filter
from visits.reports.labels import LANGUAGES
from visits.reports.pruned import pruned_days
from visits.reports.query import Query

_NAMES: dict[str, Callable[[], dict[str, str]]] = {
    "country": lambda: {code: str(name) for code, name in countries},
    "language": LANGUAGES.copy,
}


class SavedAudiences:
    # Audiences are built on reports, so apps.py supplies this: the ids of the users in any of them.
    users_in: Callable[[Site, tuple[str, ...]], list[str]]


def conditions_of(query: Query) -> list[Condition]:
    """One for each filter. Raises NotFound for a page group or an audience that does not exist."""
    with explaining_sql():
        return [_condition(query, one) for one in query.filters]


def goal_condition(goal: str) -> HasValue:
    if goal.startswith("/"):
        return HasValue("page", ValueMatcher([goal], "path", is_pattern=True))
    return HasValue("event", ValueMatcher([goal], "text"))


def as_goal(value: str) -> str:
    """Return the goal, or the flow's stop, that finds just this page or event."""
    return as_pattern(value) if value.startswith("/") else value


def _condition(query: Query, one: Filter) -> Condition:
    site = query.site
    if one.dimension == "page_group":
        patterns = [pattern for name in one.values for pattern in SavedPageGroup.named(site.name, name).lines]
        return HasValue("page", ValueMatcher(patterns, "path", is_pattern=True), one.negated)
    if one.dimension == "signed_in":
        answers = {value == "yes" for value in one.values}
        return SignedIn(frozenset({True, False} - answers if one.negated else answers))
    if one.dimension == "audience":
        if query.may_see != "users":
            raise InvalidInput(
                "An audience may be one person, so its filter needs the permission to see users."
            )
        return AmongUsers(SavedAudiences.users_in(site, one.values), one.negated)
    if name := one.property_name:
        named = [other for other in query.filters if other.parameter in ("event", "event~")]
        events = _matcher(named[0]).matches(Sql("event")) if named else TRUE
        without_log = set(pruned_days(site, "events", query.first, query.last))
        return HasProperty(name, _matcher(one), hides_rare_values(query), one.negated, events, without_log)
    return HasValue(one.dimension, _matcher(one), one.negated)


def hides_rare_values(query: Query) -> bool:
    """Return whether the asker learns only of those values of properties that enough people share."""
    if query.may_see == "shared":
        raise InvalidInput("A share link does not show the properties of events.")
    return query.may_see != "users"


def _matcher(one: Filter) -> ValueMatcher:
    # Codes are stored, but people see names.
    names = _NAMES[one.dimension]() if one.is_pattern and one.dimension in _NAMES else {}
    kind: Kind = "property" if one.property_name else kind_of(one.dimension)
    return ValueMatcher(one.values, kind, one.is_pattern, names)
