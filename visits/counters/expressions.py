"""What an audience is made of. Each part can make its bitmap, or answer for one user without making it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, Protocol

from visits.counters.bitmaps import Bitmap, SetAlgebra, bits_at
from visits.counters.segments import Segment
from visits.counters.sites import Site

Operator = Literal["&", "|", "^", "-"]


class Expression(Protocol):
    def bitmap(self, site: Site, work: SetAlgebra) -> Bitmap: ...

    def has(self, site: Site, number: int) -> bool: ...


@dataclass(frozen=True)
class Stored:
    """The users in any of some stored bitmaps, or in every one."""

    keys: Callable[[Site], list[str]]
    every: bool = False

    def bitmap(self, site: Site, work: SetAlgebra) -> Bitmap:
        return (work.intersection if self.every else work.union)(work.stored(self.keys(site)))

    def has(self, site: Site, number: int) -> bool:
        return (all if self.every else any)(bits_at(self.keys(site), number))


@dataclass(frozen=True)
class InSegment:
    segment: Segment

    def bitmap(self, site: Site, work: SetAlgebra) -> Bitmap:
        return self.segment.bitmap(site, work)

    def has(self, site: Site, number: int) -> bool:
        return self.segment.has_number(site, number)


@dataclass(frozen=True)
class Computed:
    """Users who can only be found all at once."""

    compute: Callable[[Site, SetAlgebra], Bitmap]

    def bitmap(self, site: Site, work: SetAlgebra) -> Bitmap:
        return self.compute(site, work)

    def has(self, site: Site, number: int) -> bool:
        with SetAlgebra(site) as work:
            return work.has(self.compute(site, work), number)


@dataclass(frozen=True)
class Combined:
    """The operator applied from left to right."""

    operator: Operator
    operands: tuple[Expression, ...]

    def bitmap(self, site: Site, work: SetAlgebra) -> Bitmap:
        bitmaps = [operand.bitmap(site, work) for operand in self.operands]
        if self.operator == "-":
            return work.difference(bitmaps[0], work.union(bitmaps[1:]))
        return {"&": work.intersection, "|": work.union, "^": work.symmetric_difference}[self.operator](
            bitmaps
        )

    def has(self, site: Site, number: int) -> bool:
        return holds(self.operator, (operand.has(site, number) for operand in self.operands))


def count_users(expression: Expression, site: Site) -> int:
    with SetAlgebra(site) as work:
        if isinstance(expression, Stored) and not expression.every:
            return work.count_union(expression.keys(site))
        return work.count(expression.bitmap(site, work))


def holds(operator: Operator, operands: Iterable[bool]) -> bool:
    """The operator's answer for one user, given whether each operand has them."""
    answers = iter(operands)
    if operator == "-":
        return next(answers) and not any(answers)
    return sum(answers) % 2 == 1 if operator == "^" else (all if operator == "&" else any)(answers)


KNOWN_USERS = Stored(lambda site: [site.keys.known_users])
