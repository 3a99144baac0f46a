"""A funnel's definition, and the questions that it answers."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import cast, get_args

from tallyboard.conf import get_config
from tallyboard.errors import InvalidInput, NotFound
from visits.audiences import Audience
from visits.audiences.audience import Filters, valid_range
from visits.counters.bitmaps import Bitmap, SetAlgebra
from visits.counters.event_names import event_names
from visits.counters.expressions import Computed
from visits.counters.sites import Site
from visits.counters.users import bitmap_of
from visits.dimensions import LABELS
from visits.funnels.results import FunnelAnalysis, FunnelStep
from visits.funnels.run import Run
from visits.funnels.steps import Page, Step, event_of, saved_as, valid_step
from visits.models import SavedFunnel
from visits.queries.funnels import By
from visits.reports.filters import PROPERTY, as_parameters, read_filters
from visits.reports.pruned import Kind
from visits.reports.query import Query
from visits.values import valid_name

MAX_STEPS = 8
MAX_WINDOW = timedelta(days=365)

WINDOW_UNITS = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}


class _Unsaid(str):
    """Tells the default apart from the same word, given on purpose."""


USUAL_BY = cast(By, _Unsaid("user"))


@dataclass(frozen=True)
class Funnel:
    """Whoever does the first step within the range enters, and has `window` to do the rest in order.

    Anything may come between the steps, and each new first step starts the window again. Unless `by` is
    given, a funnel that has a page counts by "person". `split` is a dimension, or "property.NAME".
    """

    steps: Sequence[Step]
    window: timedelta = timedelta(days=7)
    by: By = USUAL_BY
    site: str | None = field(default=None, kw_only=True)
    split: str = field(default="", kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.steps, list | tuple) or not 2 <= len(self.steps) <= MAX_STEPS:
            raise InvalidInput(f"A funnel has a list of 2 to {MAX_STEPS} steps.")
        object.__setattr__(self, "steps", tuple(map(valid_step, self.steps)))
        if not isinstance(self.window, timedelta) or not timedelta() < self.window <= MAX_WINDOW:
            raise InvalidInput(f"A funnel's window is a length of time of up to {MAX_WINDOW.days} days.")
        if self.by is USUAL_BY:
            object.__setattr__(self, "by", "person" if self.has_pages else "user")
        if self.by not in get_args(By):
            raise InvalidInput("A funnel counts by 'user', by 'visit' or by 'person'.")
        valid_split(self.split)

    @classmethod
    def open(cls, name: str, *, site: str | None = None) -> "Funnel":
        saved = SavedFunnel.named(site, name)
        by = cast(By, saved.by if saved.by in get_args(By) else "user")
        return cls(saved.steps, saved.window, by, site=site, split=saved.split)

    def save(self, name: str) -> SavedFunnel:
        steps = list(map(saved_as, self.steps))
        return SavedFunnel.keep(
            self.site, name, steps=steps, window=self.window, by=self.by, split=self.split
        )

    @property
    def has_pages(self) -> bool:
        return any(isinstance(step, Page) for step in self.steps)

    def unknown_events(self) -> list[str]:
        """Those of its events that the site does not have: misspelt, deleted, or yet to happen."""
        names = event_names(Site.open(self.site))
        return [event for event in dict.fromkeys(map(event_of, self.steps)) if event and event not in names]

    def require_events(self, steps: int) -> None:
        """Everyone would seem to drop before an event that does not exist."""
        if unknown := [one for one in self.unknown_events() if one in map(event_of, self.steps[:steps])]:
            raise NotFound(f"The funnel has the step {unknown[0]!r}, but there is no such event.")

    def report(self, first: date, last: date, *, filters: Filters = ()) -> list[FunnelStep]:
        return self.steps_for(self._query(first, last, filters))

    def analyze(
        self, first: date, last: date, *, filters: Filters = (), split: str | None = None
    ) -> FunnelAnalysis:
        """The steps, the groups of the split, and what a reader should know about them."""
        funnel = self if split is None else replace(self, split=split)
        return funnel.analysis_for(self._query(first, last, filters))

    def steps_for(self, query: Query) -> list[FunnelStep]:
        return Run(replace(self, split=""), query).steps()

    def analysis_for(self, query: Query) -> FunnelAnalysis:
        return Run(self, query).analysis()

    def reached(self, step: int, first: date, last: date, *, filters: Filters = ()) -> Audience:
        """The users who got at least as far as this step, counted from 1."""
        return self._audience(step, self._query(first, last, filters), dropped=False)

    def dropped(self, step: int, first: date, last: date, *, filters: Filters = ()) -> Audience:
        """The users whose best try got as far as this step and no further, and whose time is up."""
        if step == len(self.steps):
            raise NotFound("Nobody drops after the last step.")
        return self._audience(step, self._query(first, last, filters), dropped=True)

    def _audience(self, step: int, query: Query, dropped: bool) -> Audience:
        if step not in range(1, len(self.steps) + 1):
            raise NotFound(f"The funnel has steps 1 to {len(self.steps)}.")
        if self.has_pages and not get_config().link_visits_to_users:
            raise InvalidInput(
                "LINK_VISITS_TO_USERS is off, so a funnel that has pages does not name its users."
            )

        def compute(site: Site, work: SetAlgebra) -> Bitmap:
            users = Run(self, replace(query, site=site, now=time.time())).users(step, dropped)
            return work.from_bytes(bitmap_of(site, users))

        kinds: list[Kind] = ["events", "breakdowns", "users"] if self.has_pages else ["events"]
        if query.filters:
            kinds.append("breakdowns")
        return Audience(Computed(compute), self.site).resting_on(kinds, query.first, query.last)

    def _query(self, first: date, last: date, filters: Filters) -> Query:
        days, site = valid_range(first, last), Site.open(self.site)
        return Query(
            site, *days, time.time(), read_filters(site.name, as_parameters(filters)), may_see="users"
        )


def valid_split(split: object) -> None:
    if isinstance(split, str) and split.startswith(PROPERTY):
        valid_name(split.removeprefix(PROPERTY), "A property's name")
    elif split not in ("", *LABELS):
        raise InvalidInput(f"A funnel is split by {PROPERTY}NAME, or by one of {', '.join(LABELS)}.")


def in_units(window: timedelta) -> tuple[int, str]:
    """In the largest unit that it is a whole number of."""
    seconds = max(1, round(window.total_seconds()))
    return next((seconds // size, unit) for unit, size in WINDOW_UNITS.items() if seconds % size == 0)


def window_text(window: timedelta) -> str:
    count, unit = in_units(window)
    return f"{count} {unit.removesuffix('s') if count == 1 else unit}"
