"""Those who entered a funnel, grouped by the value that they entered with."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import accumulate

from visits.dimensions import OTHER
from visits.funnels.results import FunnelGroup
from visits.funnels.statistics import wilson_interval
from visits.queries.funnels import Ended

_NAMELESS = {OTHER: OTHER, "": "(none)", None: "(unknown)"}


def grouped(ended: Iterable[Ended], steps: int) -> list[FunnelGroup]:
    """Return the largest first."""
    by_value: defaultdict[str | None, Counter[int]] = defaultdict(Counter)
    going = Counter[tuple[str | None, int]]()
    for one in ended:
        by_value[one.value][one.depth] += one.actors
        going[one.value, one.depth] += one.on_their_way
    named = sorted(by_value.keys() - _NAMELESS.keys(), key=lambda value: (-by_value[value].total(), value))
    groups = []
    for value in (value for value in (*named, *_NAMELESS) if value in by_value):
        reached = list(accumulate(by_value[value][depth] for depth in range(steps, 0, -1)))[::-1]
        low, high = wilson_interval(reached[-1], reached[0])
        label = _NAMELESS.get(value) or str(value)
        rate, on_their_way = reached[-1] / reached[0], [going[value, at + 1] for at in range(steps)]
        groups.append(
            FunnelGroup(label, value not in _NAMELESS, reached, rate, low, high, None, on_their_way)
        )
    return groups
