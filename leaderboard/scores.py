"""Scores as people give and read them, and as the whole numbers that Redis keeps exactly."""

import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from tallyboard.errors import InvalidInput

Score = int | Decimal
ScoreInput = int | float | Decimal | str

LIMIT = 2**53 - 1
MAX_DECIMALS = 6

_MAX_DIGITS = 40
_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?")
_TIME = re.compile(r"(-?)([0-9]+)((?::[0-5][0-9]){1,2})(\.[0-9]+)?")


def exact_number(given: object) -> Decimal:
    """A number, or text such as 12.5 or 1:37:35.5, which is a time in seconds."""
    if isinstance(given, str):
        number = _parse(given.strip())
    elif isinstance(given, int | float | Decimal) and not isinstance(given, bool):
        number = Decimal(str(given) if isinstance(given, float) else given)
    else:
        raise InvalidInput(f"{given!r:.60} is not a number.")
    if not number.is_finite():
        raise InvalidInput(f"{given} is not a finite number.")
    if not number:
        return Decimal(0)
    if len(number.as_tuple().digits) > _MAX_DIGITS or abs(number.adjusted()) > _MAX_DIGITS:
        raise InvalidInput(f"{number:.3e} has too many digits to keep exactly.")
    return number


def _parse(text: str) -> Decimal:
    if len(text) <= 2 * _MAX_DIGITS:
        if _NUMBER.fullmatch(text):
            return Decimal(text)
        if time := _TIME.fullmatch(text):
            sign, first, rest, fraction = time.groups("")
            seconds = int(first)
            for part in rest.split(":")[1:]:
                seconds = seconds * 60 + int(part)
            return Decimal(f"{sign}{seconds}{fraction}")
    raise InvalidInput(f"{text[:60]!r} is not a number or a time such as 1:37:35.5.")


def decimals_in(number: Decimal) -> int:
    return len(f"{number:f}".partition(".")[2].rstrip("0"))


@dataclass(frozen=True)
class Scale:
    """Converts between a score and its value: whole units, negated if high wins, so that lower is better."""

    sign: int
    decimals: int
    is_time: bool = False
    lowest: Decimal | None = None
    highest: Decimal | None = None

    def value(self, score: object) -> int:
        if type(score) is int and -LIMIT <= score <= LIMIT:
            number: Score = score
            units = score * 10**self.decimals
        else:
            number = exact_number(score)
            numerator, denominator = number.as_integer_ratio()
            units, rest = divmod(numerator * 10**self.decimals, denominator)
            if rest:
                raise InvalidInput(f"{number:f} has more decimal places than this board's {self.decimals}.")
        if not -LIMIT <= units <= LIMIT:
            largest = abs(self.score(LIMIT))
            raise InvalidInput(f"{number} is too large to keep exactly. The limit is ±{largest}.")
        if self.lowest is not None and number < self.lowest:
            raise InvalidInput(f"{number} is below this board's lowest score, {self.lowest.normalize():f}.")
        if self.highest is not None and number > self.highest:
            raise InvalidInput(f"{number} is above this board's highest score, {self.highest.normalize():f}.")
        return units * self.sign

    def unrounded_value(self, score: object) -> Fraction:
        return Fraction(exact_number(score)) * 10**self.decimals * self.sign

    def score(self, value: int) -> Score:
        units = value * self.sign
        return Decimal(f"{units}e-{self.decimals}") if self.decimals else units

    def text(self, score: Score) -> str:
        """1,250.50 or 1:37:35.5."""
        if not self.is_time:
            return f"{score:,}"
        whole, point, fraction = str(score).lstrip("-").partition(".")
        minutes, seconds = divmod(int(whole), 60)
        start = f"{minutes // 60}:{minutes % 60:02d}" if minutes >= 60 else minutes
        return f"{'-' * (score < 0)}{start}:{seconds:02d}{point}{fraction}"
