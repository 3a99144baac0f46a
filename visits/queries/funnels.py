"""How far each actor, such as a user or a visit, gets through some ordered steps."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal, NamedTuple

from visits.dimensions import GATHERED, OTHER
from visits.history.schema import HIT_TIME
from visits.history.sql import FALSE, TRUE, Sql, all_of, any_of, is_among, joined, name, sql
from visits.limits import IDLE_SECONDS
from visits.queries.conditions import HasProperty
from visits.queries.matching import ValueMatcher, key_of, kind_of, property_label, property_value
from visits.queries.min_people import with_enough_people
from visits.queries.selection import Selection

# A person is a user, with all of each visit in which they were signed in, or else one anonymous visit.
By = Literal["user", "visit", "person"]

MAX_GROUPS = 100

# A moment is a time above a tick. In one millisecond, pageviews come before the events that they tracked.
_VIEWS = """
SELECT link, day, {time} AS time, ({time}::HUGEINT << 64) + step AS moment, nullif(user_id, '') AS user_id,
    NULL::BIGINT AS event_number, [{tests}] AS is_step
FROM {hits} WHERE ordered AND {is_any}
"""
_EVENTS = """
SELECT link, day, time, (time::HUGEINT << 64) + (1 << 30) + event_number AS moment,
    nullif(user_id, '') AS user_id,
    event_number, [{tests}] AS is_step
FROM events WHERE {is_any}
"""
# All that a person did in a visit is theirs, though they signed in only later.
_WITH_USERS_OF_VISITS = """
SELECT found.* REPLACE (coalesce(own.user_id, max(found.user_id) OVER (PARTITION BY link)) AS user_id)
FROM ({found}) AS found LEFT JOIN (SELECT link, user_id FROM visits WHERE user_id <> '' AND {names}) AS own
USING (link)
"""
_ACTORS = {
    "user": "hash(user_id)",
    "visit": "link::UBIGINT",
    "person": "if(user_id IS NULL, link::UBIGINT, hash(user_id))",
}
_FIRST_STEP = """
done_1 AS (SELECT actor, moment, time, time AS start, 0 AS wait FROM actions WHERE is_step[1])
"""
# Each completion of a step follows the latest one of the step before, since a later start is never worse.
_LATER_STEP = """
done_{step} AS (
    SELECT actor, now.moment, now.time, start, now.time - earlier.time AS wait
    FROM (SELECT actor, moment, time FROM actions WHERE is_step[{step}]) AS now
    ASOF JOIN (SELECT actor AS its_actor, moment, time, start FROM done_{before}) AS earlier
        ON actor = its_actor AND now.moment > earlier.moment
    WHERE now.time - start <= {window}
)
"""
_PROGRESS = """
SELECT actor, {step} AS step, arg_min(wait, moment) AS wait FROM done_{step} GROUP BY actor
"""
# For each actor, its first entry, how many steps it did, and whether it still has time for the rest.
_ENTRIES = """
SELECT *, coalesce(depth < {steps} AND {has_time}, false) AS is_on_the_way FROM (
    SELECT actor, unnest(arg_min(struct_pack(link, day, time, event_number), moment) FILTER (is_step[1])),
        max(user_id) AS user_id, max(time) FILTER (is_step[1]) AS last_start
    FROM actions GROUP BY actor
) JOIN (SELECT actor, max(step) AS depth FROM progress GROUP BY actor) USING (actor)
"""
# An entry has its own event's value, or else its visit's latest up to then, or else the next.
_NEAREST = """
SELECT actor, arg_min(label, (
    candidates.event_number IS DISTINCT
    FROM coalesce(entries.event_number, -1), candidates.time > entries.time,
    abs(candidates.time - entries.time), if(candidates.time > entries.time, position, -position)
)) AS label
FROM entries JOIN ({candidates}) AS candidates USING (link) GROUP BY actor
"""
_GROUPS = """
, labelled AS (SELECT entries.*, label, {key} AS key FROM entries LEFT JOIN ({labels}) USING (actor)),
spellings AS (SELECT key, label, count(*) AS size FROM labelled WHERE label NOT IN ('', {other})
    GROUP BY ALL),
named AS (
    SELECT key, arg_max(label, (size, label)) AS value FROM spellings WHERE {is_shown}
    GROUP BY key ORDER BY sum(size) DESC, value LIMIT {most}
)
SELECT coalesce(value, if(label <> '', {other}, label)), depth, count(*), count_if(is_on_the_way)
FROM labelled LEFT JOIN named USING (key) GROUP BY ALL
"""


class EventStep(NamedTuple):
    event: str
    having: HasProperty | None = None


class Progress(NamedTuple):
    reached: list[int]  # For each step.
    on_their_way: list[int]  # Those who got just so far, and still have time.
    median_seconds: list[float | None]  # Since the step before.
    anonymous_entries: int  # Those that were left out for having no user.


class Ended(NamedTuple):
    """Those who entered with one value and have got just so far."""

    value: str | None  # None is an unknown value.
    depth: int
    actors: int
    on_their_way: int


@dataclass(frozen=True)
class FunnelQuery:
    """An actor has `window_ms` from any first step to do the rest."""

    steps: Sequence[ValueMatcher | EventStep]  # Pages, or an event.
    by: By
    window_ms: int
    entering: Selection  # The visits in which one can enter. Its history also has the days after its span.
    now: float
    closed_days: Collection[date] = ()  # Nobody enters on these.

    def progress(self) -> Progress:
        query = self._query(
            """SELECT step, count(*), median(wait) FROM progress GROUP BY step UNION ALL
            SELECT 0, count(*), NULL FROM found WHERE is_step[1] AND user_id IS NULL AND {by_user} UNION ALL
            SELECT -depth, count(*), NULL FROM entries WHERE {is_recent} AND is_on_the_way GROUP BY depth""",
            by_user=self.by == "user",
            is_recent=self._is_recent,
        )
        found = {step: (count, wait) for step, count, wait in self.entering.rows(query)}
        counts, waits = zip(*(found.get(step, (0, None)) for step in self._numbers), strict=True)
        on_their_way = [found.get(-step, (0, None))[0] for step in self._numbers]
        return Progress(
            list(counts), on_their_way, [None, *(wait and wait / 1000 for wait in waits[1:])], found[0][0]
        )

    def users(self, step: int, dropped: bool) -> list[str]:
        """Return those whose best try got so far. With `dropped`, it got no further, and their time is up."""
        query = self._query(
            """SELECT user_id FROM entries WHERE user_id IS NOT NULL GROUP BY user_id
            HAVING if({dropped}, max(depth) = {step} AND NOT bool_or(is_on_the_way), max(depth) >= {step})""",
            step=step,
            dropped=dropped,
        )
        return [user for (user,) in self.entering.rows(query)]

    def by_dimension(self, dimension: str, hides_few: bool) -> list[Ended]:
        column = name(dimension)
        if dimension in GATHERED:
            candidates = sql(
                """SELECT link, {time} AS time, step AS position, NULL::BIGINT AS event_number,
                    {column} AS label
                FROM {hits} WHERE {column} <> '' AND hit_signs <> 0""",
                time=HIT_TIME,
                column=column,
                hits=self._everyone.hits,
            )
            labels = sql(
                """SELECT actor, coalesce(label, CASE WHEN says THEN '' END) AS label FROM entries
                LEFT JOIN ({nearest}) USING (actor) LEFT JOIN (
                    SELECT link, bool_and({column} IS NOT NULL AND signs <> 0) AS says FROM hits
                    SEMI JOIN entries USING (link) GROUP BY link
                ) USING (link)""",
                nearest=sql(_NEAREST, candidates=candidates),
                column=column,
            )
        else:
            labels = sql(
                "SELECT actor, {column} AS label FROM entries JOIN visits USING (link)", column=column
            )
        return self._groups(
            labels, key_of(kind_of(dimension), Sql("label")), [Sql("labelled")] if hides_few else []
        )

    def by_property(self, named: str, days_without_log: Collection[date], hides_few: bool) -> list[Ended]:
        candidates = sql(
            """SELECT link, day, time, user_id, event_number AS position, event_number, {label} AS label
            FROM events WHERE {value} <> ''""",
            label=property_label(sql("properties[{name}]", name=named)),
            value=property_value(named),
        )
        labels = sql(
            """SELECT actor, CASE WHEN NOT ({is_unlogged}) THEN coalesce(label, '') END AS label
            FROM entries LEFT JOIN ({nearest}) USING (actor)""",
            is_unlogged=is_among("day", days_without_log),
            nearest=sql(_NEAREST, candidates=candidates),
        )
        key = key_of("property", Sql("label"))
        sightings = [Sql("labelled"), sql("(SELECT *, {key} AS key FROM ({rows}))", key=key, rows=candidates)]
        return self._groups(labels, key, sightings if hides_few else [])

    def _groups(self, labels: Sql, key: Sql, sightings: list[Sql]) -> list[Ended]:
        """A value is named only if it stands for enough people in each of the `sightings`."""
        shown = (sql("key IN ({shared})", shared=with_enough_people(Sql("key"), rows)) for rows in sightings)
        query = self._query(
            _GROUPS, labels=labels, key=key, other=OTHER, is_shown=all_of(shown), most=MAX_GROUPS
        )
        return [Ended(*row) for row in self.entering.rows(query)]

    @property
    def _is_recent(self) -> bool:
        """Return whether anyone's window can still be open."""
        assert self.entering.span
        end = self.entering.history.site.span(*self.entering.span)[1]
        return 1000 * (self.now - end.timestamp()) < self.window_ms

    @property
    def _has_time(self) -> Sql:
        """Return the test for an entry. A visit can go no further once it has ended, whatever the window."""
        if not self._is_recent:
            return FALSE
        now = round(self.now * 1000)
        in_window = sql("last_start + {window} > {now}", window=self.window_ms, now=now)
        if self.by == "user":
            return in_window
        return sql(
            """{in_window} AND (({by_person} AND user_id IS NOT NULL) OR link IN (
                SELECT link FROM visits WHERE day >= {today} AND time + 1000 * seconds > {since}
            ))""",
            in_window=in_window,
            by_person=self.by == "person",
            today=self.entering.history.site.calendar.day_of(self.now),
            since=now - 1000 * IDLE_SECONDS,
        )

    @property
    def _numbers(self) -> range:
        return range(1, len(self.steps) + 1)

    @property
    def _has_pages(self) -> bool:
        return any(isinstance(step, ValueMatcher) for step in self.steps)

    @property
    def _everyone(self) -> Selection:
        return Selection(self.entering.history)

    def _query(self, template: str, **values: Sql | str | int) -> Sql:
        """The template may read `found`, `progress` and `entries`."""
        later = (sql(_LATER_STEP, step=at, before=at - 1, window=self.window_ms) for at in self._numbers[1:])
        return sql(
            """WITH found AS ({found}), actions AS (SELECT *, {actor} AS actor FROM found WHERE {has_actor}),
            {steps}, progress AS ({progress}), entries AS ({entries}) {query}""",
            found=self._found,
            actor=Sql(_ACTORS[self.by]),
            has_actor=Sql("user_id IS NOT NULL") if self.by == "user" else TRUE,
            steps=joined(", ", [Sql(_FIRST_STEP), *later]),
            progress=joined(" UNION ALL ", (sql(_PROGRESS, step=step) for step in self._numbers)),
            entries=sql(_ENTRIES, steps=len(self.steps), has_time=self._has_time),
            query=sql(template, **values),
        )

    @cached_property
    def _found(self) -> Sql:
        """Return the pageviews and events that are steps. `is_step` says which steps they are."""
        of_views = [
            one.matches(Sql("page")) if isinstance(one, ValueMatcher) else FALSE for one in self.steps
        ]
        of_events = [self._is_event(one) if isinstance(one, EventStep) else FALSE for one in self.steps]
        found = []
        for template, tests, can_enter in (
            (_VIEWS, of_views, self._view_enters),
            (_EVENTS, of_events, self._event_enters),
        ):
            if any(test is not FALSE for test in tests):
                steps = [FALSE if tests[0] is FALSE else all_of([tests[0], can_enter]), *tests[1:]]
                values = {"tests": joined(", ", steps), "is_any": any_of(tests), "hits": self._everyone.hits}
                found.append(sql(template, time=HIT_TIME, **values))
        every = joined(" UNION ALL ", found)
        if self.by == "user" or not any(isinstance(step, EventStep) for step in self.steps):
            return every
        return sql(_WITH_USERS_OF_VISITS, found=every, names=self.by == "person" or self._has_pages)

    @property
    def _is_open(self) -> Sql:
        assert self.entering.span
        closed = is_among("day", self.closed_days)
        return sql("day <= {last} AND NOT ({closed})", last=self.entering.span[1], closed=closed)

    @property
    def _view_enters(self) -> Sql:
        passes = sql("link IN (SELECT link FROM {visits})", visits=self.entering.visits)
        return all_of([self._is_open, passes if self.entering.conditions else TRUE])

    @property
    def _event_enters(self) -> Sql:
        # Without its pages, whoever entered would seem to have dropped.
        has_pages = Sql("link IN (SELECT link FROM visits WHERE ordered)") if self._has_pages else TRUE
        return all_of([self._is_open, self.entering.event_passes, has_pages])

    @staticmethod
    def _is_event(step: EventStep) -> Sql:
        return all_of(
            [sql("event = {name}", name=step.event), step.having.event_matches if step.having else TRUE]
        )
