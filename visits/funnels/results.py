"""What a funnel answers. None is what the recorded days cannot say."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class FunnelStep:
    event: str  # The step in words. For a page, its pattern.
    reached: int | None
    dropped: int | None  # Of those, how many did not reach the next step, and have no time left to.
    share: float | None  # Of all who entered. None if nobody did.
    median_seconds: float | None = None  # Since the step before.
    on_their_way: int | None = None  # How many have not reached the next step, but still have time to.


@dataclass(frozen=True)
class FunnelGroup:
    value: str
    is_value: bool  # False for "(none)", "(other)" and "(unknown)".
    reached: list[int]  # For each step.
    rate: float  # The share that did every step.
    low: float  # With `high`, the rate's 95% interval.
    high: float
    p_value: float | None = None  # Against the leader, and corrected for the number of comparisons.
    on_their_way: list[int] = field(default_factory=list)  # For each step.


@dataclass(frozen=True)
class FunnelSplit:
    name: str
    groups: list[FunnelGroup]
    leader: str | None  # Of the compared groups, the one with the highest rate.
    winner: str | None  # The leader, if it is ahead of every other by more than chance explains.
    even_p_value: float | None  # For groups that were meant to be of one size.
    is_uneven: bool
    verdict: list[str]


@dataclass(frozen=True)
class FunnelAnalysis:
    by: str
    steps: list[FunnelStep]
    split: FunnelSplit | None
    notices: list[str]
