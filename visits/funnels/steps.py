"""What a funnel's step can be, and how it is saved."""

import json
from dataclasses import asdict, dataclass

from tallyboard.errors import InvalidInput
from visits.limits import LONGEST_PROPERTY
from visits.reports.filters import LONGEST_FILTER_VALUE
from visits.values import valid_name


@dataclass(frozen=True)
class Page:
    """A view of a page. In the pattern, `*` is any text."""

    pattern: str

    def __post_init__(self) -> None:
        if not (_is_text(self.pattern, LONGEST_FILTER_VALUE) and self.pattern.startswith(("/", "*"))):
            raise InvalidInput(
                f"A page begins with a slash, as in /pricing/*, and has at most {LONGEST_FILTER_VALUE:,} "
                "printable characters."
            )

    def __str__(self) -> str:
        return self.pattern


@dataclass(frozen=True)
class EventWith:
    """An event whose property has this value, in any letter case."""

    event: str
    property: str
    value: str | float | bool

    def __post_init__(self) -> None:
        valid_name(self.event)
        valid_name(self.property, "A property's name")
        text = _as_text(self.value) if isinstance(self.value, str | int | float) else None
        if not _is_text(text, LONGEST_PROPERTY):
            raise InvalidInput(
                f"A property's value is a number, a boolean, or 1 to {LONGEST_PROPERTY} printable characters."
            )
        object.__setattr__(self, "value", text)

    def __str__(self) -> str:
        return f"{self.event} with {self.property}={self.value}"


Step = str | Page | EventWith  # Text is always an event's name.


def valid_step(step: object) -> Step:
    """From a step, or from what `saved_as` made of one."""
    if isinstance(step, Page | EventWith):
        return step
    if not isinstance(step, dict):
        return valid_name(step)
    if step.keys() == {"page"}:
        return Page(step["page"])
    if step.keys() == {"event", "property", "value"}:
        return EventWith(**step)
    raise InvalidInput('A step is "signup", {"page": "/pricing/*"}, or has an event, a property and a value.')


def saved_as(step: Step) -> str | dict[str, str]:
    if isinstance(step, Page):
        return {"page": step.pattern}
    return step if isinstance(step, str) else asdict(step)


def event_of(step: Step) -> str:
    """Empty for a page."""
    return step if isinstance(step, str) else "" if isinstance(step, Page) else step.event


def _as_text(value: str | float) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value if isinstance(value, str) else json.dumps(value)


def _is_text(text: object, longest: int) -> bool:
    return (
        isinstance(text, str)
        and 0 < len(text) <= longest
        and not any(letter < " " or "\ud800" <= letter <= "\udfff" for letter in text)
    )
