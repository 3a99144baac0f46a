"""Those who entered a funnel, grouped by the value that they entered with."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import accumulate

from visits.dimensions import OTHER
from visits.funnels.results import FunnelGroup
from visits.funnels.statistics import wilson_interval

_NAMELESS = {OTHER: OTHER, "": "(none)", None: "(unknown)"}


def grouped(ended: Iterable[tuple[str | None, int, int]], steps: int) -> list[FunnelGroup]:
    """Return the largest first. `ended` says how many entered with each value and ended at each step."""
    by_value: defaultdict[str | None, Counter[int]] = defaultdict(Counter)
    for value, depth, count in ended:
        by_value[value][depth] += count
    named = sorted(by_value.keys() - _NAMELESS.keys(), key=lambda value: (-by_value[value].total(), value))
    groups = []
    for value in (value for value in (*named, *_NAMELESS) if value in by_value):
        reached = list(accumulate(by_value[value][depth] for depth in range(steps, 0, -1)))[::-1]
        low, high = wilson_interval(reached[-1], reached[0])
        label = _NAMELESS.get(value) or str(value)
        groups.append(
            FunnelGroup(label, value not in _NAMELESS, reached, reached[-1] / reached[0], low, high)
        )
    return groups
