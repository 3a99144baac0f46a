"""The pages before and after a path of pages and events."""

from collections.abc import Iterator, Sequence

from tallyboard.errors import InvalidInput
from visits.queries.conditions import HasValue
from visits.queries.flow import neighbours
from visits.reports.conditions import goal_condition
from visits.reports.filter_notices import filter_notices
from visits.reports.filters import LONGEST_FILTER_VALUE
from visits.reports.hints import goal_hint
from visits.reports.imported import imported_notice
from visits.reports.notices import range_notices, unordered_notice
from visits.reports.results import Flow, Neighbour
from visits.reports.traffic import Traffic

MAX_STOPS = 8


def build_flow(traffic: Traffic, path: Sequence[str], limit: int | None = None) -> Flow:
    """A stop is spelt as a goal is. The visit's start and end are listed beside `limit` pages."""
    if not 1 <= len(path) <= MAX_STOPS or not all(
        isinstance(one, str) and 0 < len(one) <= LONGEST_FILTER_VALUE for one in path
    ):
        raise InvalidInput(
            f"A path has 1 to {MAX_STOPS} stops. Each is an event, or a page that begins with a slash."
        )
    stops = list(map(goal_condition, path))
    found = neighbours(traffic.selection, stops)
    has_no_order = traffic.is_only_imported or traffic.history.never_had("exit_page")
    can_answer = not (traffic.lacks_lists or traffic.is_unanswered or has_no_order)
    # The path may have been taken on the days that are left out.
    has_gap = (
        traffic.history.without_dimension("exit_page")
        or traffic.imported.days
        or traffic.days_without("breakdowns")
    )
    is_known = can_answer and bool(found.times or not has_gap)
    notices = [
        *range_notices(traffic),
        *filter_notices(traffic),
        *_notices(traffic, path, stops if can_answer and not found.times else []),
    ]
    return Flow(
        path=list(path),
        times=found.times if is_known else None,
        visits=found.visits if is_known else None,
        before=_ranked(found.before, found.times, limit),
        after=_ranked(found.after, found.times, limit),
        notices=list(filter(None, notices)),
    )


def _ranked(counts: dict[str, int], times: int, limit: int | None) -> list[Neighbour]:
    pages = sorted(filter(None, counts), key=lambda page: (-counts[page], page))[:limit]
    return [
        Neighbour(page=page or None, times=counts[page], share=counts[page] / times)
        for page in [*pages, ""]
        if counts.get(page)
    ]


def _notices(traffic: Traffic, path: Sequence[str], stops: Sequence[HasValue]) -> Iterator[str]:
    yield imported_notice(
        traffic.imported.days, "The order of pages is unknown there, so the flow leaves that out."
    )
    yield unordered_notice(traffic)
    for text, stop in zip(path, stops, strict=False):
        if not any(stop.spellings(traffic.history).values()):
            kind = stop.dimension
            hint = goal_hint(text, kind, traffic.counts(kind))
            yield f"No visit in this range had the {kind} “{text[:100]}”.{hint}"
