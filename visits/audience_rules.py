"""An audience as the builder makes and saves it: parts, read from top to bottom, with relative dates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import reduce
from operator import or_
from typing import Annotated, Any, Literal, Self, get_args

from django.http import QueryDict
from django.template.defaultfilters import pluralize
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from tallyboard.errors import InvalidInput
from tallyboard.periods import EARLIEST_DAY, LATEST_DAY
from visits.audiences.audience import Audience
from visits.audiences.filters import WHY_UNKNOWN, Filtered, FilteredKind
from visits.campaigns import Campaign
from visits.counters.expressions import Operator, holds
from visits.counters.sites import Site
from visits.events import EventLog
from visits.funnels import Funnel
from visits.models import SavedAudience, SavedPageGroup
from visits.queries.min_people import MIN_PEOPLE
from visits.reports.filter_notices import filter_notices
from visits.reports.filters import MAX_FILTER_VALUES, as_parameters, describe_filters
from visits.reports.imported import imported_days, imported_notice
from visits.reports.query import MAX_DAYS, Clearance
from visits.reports.query_form import DEFAULT_PRESET, PRESETS, parse_query
from visits.reports.traffic import Traffic
from visits.segments import Segment

MAX_PARTS = 6
MAX_NESTED = 20  # Saved audiences that one audience draws on, counted at each use.

FIRST_IS_NEEDED = (
    "On top, “but not” would turn into its opposite. Put a condition such as Everyone known first."
)

Join = Literal["and", "or", "minus", "xor"]
OPERATORS: dict[Join, Operator] = {"and": "&", "or": "|", "minus": "-", "xor": "^"}

Kind = Literal[
    "active", "every_day", "first_seen", "first_did", "did", "reached", "dropped",
    "everyone", "segment", "received", "came_back", "saved",
]  # fmt: skip
UNDATED = ("everyone", "segment", "received", "came_back", "saved")
UNNAMED = ("active", "every_day", "first_seen", "everyone")
FILTERED = get_args(FilteredKind)
_LISTED = ("segment", "received", "came_back")  # Someone chose their users, who may be just one.
RANGES = {**PRESETS, "ago": "Days ago", "dates": "Fixed dates"}

Day = Annotated[date, Field(ge=EARLIEST_DAY, le=LATEST_DAY)]
DaysAgo = Annotated[int, Field(ge=0, le=MAX_DAYS)]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    join: Join = Field("and", description="How it joins the parts above. The first part's is not used.")
    kind: Kind
    name: str = Field("", description="The event, funnel, segment, campaign or saved audience.")
    step: int = Field(1, description="The step of a funnel.")
    period: str = Field(DEFAULT_PRESET, description=f"One of {', '.join(RANGES)}.")
    first: Day | None = Field(None, description="With the period 'dates'.")
    last: Day | None = None
    first_ago: DaysAgo | None = Field(None, description="With the period 'ago'. Today is 0.")
    last_ago: DaysAgo | None = None
    filters: tuple[str, ...] = Field(
        (),
        max_length=MAX_FILTER_VALUES,
        description=f"Such as source=GitHub or property.plan=pro. For the kinds {', '.join(FILTERED)}.",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.period not in RANGES:
            raise ValueError(f"The period must be one of {', '.join(RANGES)}.")
        if bool(self.name) == (self.kind in UNNAMED):
            raise ValueError(f"The kind {self.kind!r} {'takes no' if self.name else 'needs a'} name.")
        for period, ends in (("dates", (self.first, self.last)), ("ago", (self.first_ago, self.last_ago))):
            if self.period == period and None in ends:
                raise ValueError("Give both ends of the range.")
            if self.period != period and ends != (None, None):
                raise ValueError(f"These ends of a range need the period {period!r}.")
        if self.first and self.last and not 0 <= (self.last - self.first).days < MAX_DAYS:
            raise ValueError(f"The last day must not be before the first, nor {MAX_DAYS:,} days after it.")
        if self.filters and self.kind not in FILTERED:
            raise ValueError(f"The kind {self.kind!r} takes no filters.")
        if any("\0" in text for text in self.filters):
            raise ValueError("A filter cannot hold a null character.")
        as_parameters(self.filters)
        return self

    def days(self, site: Site) -> tuple[date, date]:
        today = site.calendar.today()
        if self.first and self.last:
            return self.first, self.last
        if self.first_ago is not None and self.last_ago is not None:
            first, last = sorted(today - timedelta(days) for days in (self.first_ago, self.last_ago))
            return first, last
        query = parse_query(site, QueryDict(f"period={self.period}"))
        # Nobody has been active on every day of a month that has not ended.
        return query.first, max(query.first, min(query.last, today))


_PARTS = TypeAdapter(Annotated[list[Part], Field(min_length=1, max_length=MAX_PARTS)])


@dataclass(frozen=True)
class AudienceRule:
    site: Site
    parts: Sequence[Part]
    may_see: Clearance = "users"

    @classmethod
    def parse(cls, site: Site, stored: Any, may_see: Clearance = "users") -> "AudienceRule":
        try:
            return cls(site, _PARTS.validate_python(stored), may_see)
        except ValidationError as error:
            raise InvalidInput(explain(error)) from None

    @classmethod
    def open(cls, site: Site, name: str, may_see: Clearance = "users") -> "AudienceRule":
        return cls.parse(site, SavedAudience.named(site.name, name).parts, may_see)

    def save(self, name: str) -> SavedAudience:
        self.audiences(within=name)
        parts = [part.model_dump(mode="json", exclude_defaults=True) for part in self.parts]
        # The period is stored even if it is the default, which could change.
        dated = [
            stored if part.kind in UNDATED else {**stored, "period": part.period}
            for part, stored in zip(self.parts, parts, strict=True)
        ]
        return SavedAudience.keep(self.site.name, name, parts=dated)

    def audience(self) -> Audience:
        return self.joined(self.audiences())

    def audiences(self, within: str = "") -> list[Audience]:
        """One for each part, with its dates as of now. It is an error to draw on the saved one `within`."""
        resolver = _Resolver(self, within)
        return list(map(resolver.resolve, self.parts))

    def gaps(self) -> list[str]:
        """What the days that it asks about have lost or never had, which makes its users unsure."""
        resolver = _Resolver(self)
        gaps = self.joined(list(map(resolver.resolve, self.parts))).gaps()
        for one in resolver.filtered:
            if count := one.unknown(self.site):
                gaps.append(
                    f"It is not known for {count:,} user{pluralize(count)} whether they pass "
                    f"“{describe_filters(one.query(self.site).filters)}”, so they are taken not to. "
                    f"{WHY_UNKNOWN}"
                )
        return list(dict.fromkeys(gaps))

    def notices(self) -> list[str]:
        """What it could not do: a filter's value matches nothing, or some days were imported."""
        resolver = self._resolved()
        queries = [one.query(self.site) for one in resolver.filtered]
        found = [notice for query in queries for notice in filter_notices(Traffic(query))]
        if days := {day for span in resolver.spans for day in imported_days(self.site, *span)}:
            found.append(imported_notice(days, "Its users are unknown, so the audience leaves them out."))
        if self.may_see != "users" and any(one.property_name for query in queries for one in query.filters):
            found.append(f"A property's value counts here only if at least {MIN_PEOPLE} people share it.")
        return list(dict.fromkeys(found))

    def _resolved(self) -> "_Resolver":
        resolver = _Resolver(self)
        for part in self.parts:
            resolver.resolve(part)
        return resolver

    def joined(self, audiences: Sequence[Audience]) -> Audience:
        result = audiences[0]
        for part, audience in zip(self.parts[1:], audiences[1:], strict=True):
            result = result.combine(OPERATORS[part.join], audience)
        return result

    def includes(self, region: Sequence[bool]) -> bool:
        """Whether it holds the users who are in just these of its parts."""
        result = region[0]
        for part, is_inside in zip(self.parts[1:], region[1:], strict=True):
            result = holds(OPERATORS[part.join], [result, is_inside])
        return result


def explain(error: ValidationError) -> str:
    messages = []
    for problem in error.errors()[:5]:
        place = " ".join(f"part {at + 1}" if isinstance(at, int) else at[:40] for at in problem["loc"])
        message = problem["msg"].removeprefix("Value error, ").rstrip(".")
        messages.append(f"{place.capitalize()}: {message}." if place else f"{message}.")
    return " ".join(messages)


class _Resolver:
    """A name that matches nothing is an error: subtracting it as an empty set would mail the wrong people."""

    def __init__(self, rule: AudienceRule, within: str = "") -> None:
        self.site, self.may_see, self.inside, self.opened = rule.site, rule.may_see, [within], 0
        self.spans: set[tuple[date, date]] = set()
        self.filtered: list[Filtered] = []
        self._has_list = self._has_filter = False

    def resolve(self, part: Part) -> Audience:
        site, name = self.site.name, part.name
        funnel = Funnel.open(name, site=site) if part.kind in ("reached", "dropped") else None
        self._has_list |= part.kind in _LISTED
        # A page or a property in a step tells as much about someone as a filter does.
        self._has_filter |= bool(
            part.filters or (funnel and not all(isinstance(one, str) for one in funnel.steps))
        )
        if self._has_list and self._has_filter and self.may_see != "users":
            raise InvalidInput(
                "A segment or a campaign may be one person, so an audience that also has a filter, or a "
                "funnel of pages or properties, needs the permission to see users."
            )
        if part.kind == "everyone":
            return Audience.everyone(site=site)
        if part.kind == "saved":
            return self._saved(name)
        if part.kind == "segment":
            return Audience.segment(Segment.existing(name, site=site).name, site=site)
        if part.kind in UNDATED:
            return getattr(Campaign.existing(name, site=site), part.kind)
        days = part.days(self.site)
        self.spans.add(days)
        if funnel:
            funnel.require_events(part.step + (part.kind == "dropped"))
            return getattr(funnel, part.kind)(part.step, *days)
        if name:
            EventLog(site).require_name(name)
        makers: dict[str, Callable[..., Audience]] = {
            "active": Audience.active,
            "every_day": Audience.active_every_day,
            "first_seen": Audience.first_seen,
            "did": Audience.did,
            "first_did": Audience.first_did,
        }
        given: dict[str, Any] = {"filters": part.filters} if part.filters else {}
        return self._checked(makers[part.kind](*([name] if name else []), *days, site=site, **given))

    def _checked(self, audience: Audience) -> Audience:
        """Its filters may name what does not exist, or lead back to the audience that has them."""
        if not isinstance(audience.expression, Filtered):
            return audience
        filtered = replace(audience.expression, may_see=self.may_see)
        self.filtered.append(filtered)
        for one in filtered.query(self.site).filters:
            for name in one.values:
                if one.dimension == "audience":
                    self._saved(name)
                elif one.dimension == "page_group":
                    SavedPageGroup.named(self.site.name, name)
        return replace(audience, expression=filtered)

    def _saved(self, name: str) -> Audience:
        if name in self.inside:
            raise InvalidInput(f"The audience {name!r} cannot be a part of itself.")
        self.opened += 1
        if self.opened > MAX_NESTED:
            raise InvalidInput(f"An audience draws on at most {MAX_NESTED} saved ones.")
        rule = AudienceRule.open(self.site, name)
        self.inside.append(name)
        audiences = list(map(self.resolve, rule.parts))
        self.inside.pop()
        return rule.joined(audiences)


def saved_audience(site: Site, name: str) -> Audience:
    return AudienceRule.open(site, name).audience()


def users_in_saved(site: Site, names: Sequence[str]) -> list[str]:
    """Return the ids of those in any of these saved audiences."""
    return list(reduce(or_, (saved_audience(site, name) for name in names)))
