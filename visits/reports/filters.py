"""Filters, and how they are spelt in an address, on the command line and in Python."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

from django.http import QueryDict

from tallyboard.errors import InvalidInput
from visits.dimensions import CHANNELS, LABELS
from visits.history.errors import explaining_sql
from visits.models import SavedFilter
from visits.reports.codes import country_code, language_code
from visits.reports.labels import value_label

MAX_FILTER_VALUES = 50
LONGEST_FILTER_VALUE = 1000

PROPERTY, SAVED = "property.", "saved_filter"
# What else a filter can ask about. These take no patterns.
OTHER_LABELS = {"page_group": "Page group", "signed_in": "Signed in", "audience": "Audience"}
NAMES = ", ".join([*LABELS, *OTHER_LABELS, SAVED, f"{PROPERTY}NAME"])

# The values of one parameter are alternatives. To ask for both, write page=/a&and.page=/b&and2.page=/c.
_AND = re.compile(r"and([2-9]|[1-9][0-9])?\.")

_ANSWERS = dict.fromkeys(["yes", "true", "1"], "yes") | dict.fromkeys(["no", "false", "0"], "no")


@dataclass(frozen=True)
class Filter:
    """Selects the visits that have any of the values or, if negated, none of them."""

    dimension: str
    values: tuple[str, ...]
    negated: bool = False
    is_pattern: bool = False
    repeat: int = 0  # Tells it apart from other filters that would have the same parameter.

    @property
    def parameter(self) -> str:
        """Its name in a URL, so that it reads `page=/`, `page!=/`, `page~=/blog/*` or `and.page=/`."""
        prefix = {0: "", 1: "and."}.get(self.repeat, f"and{self.repeat}.")
        return prefix + self.dimension + "!" * self.negated + "~" * self.is_pattern

    def apart_from(self, parameters: Collection[str]) -> "Filter":
        """Return it under a parameter that is none of these, so that it has to hold as well as they."""
        one = self
        while one.parameter in parameters:
            one = replace(one, repeat=one.repeat + 1)
        return one

    @property
    def property_name(self) -> str:
        return self.dimension.removeprefix(PROPERTY) if self.dimension.startswith(PROPERTY) else ""

    @property
    def label(self) -> str:
        return (LABELS | OTHER_LABELS).get(self.dimension) or f"Property {self.property_name}"

    def in_words(self) -> tuple[str, str]:
        """Such as "Country is any of" and "Germany, France"."""
        if self.is_pattern:
            test = "does not match" if self.negated else "matches"
        elif len(self.values) > 1:
            test = "is none of" if self.negated else "is any of"
        else:
            test = "is not" if self.negated else "is"
        return f"{self.label} {test}", ", ".join(value_label(self.dimension, value) for value in self.values)


def filter_named(parameter: str) -> Filter | None:
    """One without values, or None if the parameter is no filter."""
    prefix = _AND.match(parameter)
    start, repeat = (prefix.end(), int(prefix[1] or 1)) if prefix else (0, 0)
    plain = parameter[start:].removesuffix("~")
    one = Filter(plain.removesuffix("!"), (), plain.endswith("!"), parameter.endswith("~"), repeat)
    is_other = one.dimension in OTHER_LABELS and not one.is_pattern
    return one if one.dimension in LABELS or one.property_name or is_other or parameter == SAVED else None


def read_filters(site: str, parameters: QueryDict) -> tuple[Filter, ...]:
    """Other parameters are passed over. Raises InvalidInput, or NotFound for a saved filter."""
    filters: list[Filter] = []
    for parameter, values in parameters.lists():
        given = list(filter(None, values))
        if len(given) > MAX_FILTER_VALUES or any(len(value) > LONGEST_FILTER_VALUE for value in given):
            raise _too_many()
        if parameter == SAVED:
            for name in given:
                with explaining_sql():
                    lines = SavedFilter.named(site, name).lines
                filters += read_filters(site, as_parameters(lines, saved=False))
        elif given and (one := filter_named(parameter)):
            spelt = given if one.is_pattern else map(_SPELLINGS.get(one.dimension, str), given)
            filters.append(replace(one, values=tuple(dict.fromkeys(spelt))))
    if sum(len(one.values) for one in filters) > MAX_FILTER_VALUES:
        raise _too_many()
    return tuple(dict.fromkeys(filters))


def as_parameters(texts: Iterable[str] | str, saved: bool = True) -> QueryDict:
    """From texts such as `source=Google`. Without `saved`, none may name a saved filter."""
    parameters = QueryDict(mutable=True)
    for text in [texts] if isinstance(texts, str) else texts:
        name, _, value = str(text).encode(errors="replace").decode().partition("=")
        if not (filter_named(name) and value):
            raise InvalidInput(
                f"A filter is DIM=VALUE, DIM!=VALUE or DIM~=PATTERN, not {text!r:.100}. "
                f"DIM is one of {NAMES}."
            )
        if name == SAVED and not saved:
            raise InvalidInput("A saved filter cannot name another.")
        parameters.appendlist(name, value)
    return parameters


def as_texts(filters: Iterable[Filter]) -> list[str]:
    values: dict[str, tuple[str, ...]] = {}
    for one in filters:
        values[one.apart_from(values).parameter] = one.values
    return [f"{parameter}={value}" for parameter, some in values.items() for value in some]


def describe_filters(filters: Iterable[Filter]) -> str:
    return "; ".join(" ".join(one.in_words()) for one in filters)


def _yes_or_no(value: str) -> str:
    if value.lower() not in _ANSWERS:
        raise InvalidInput(f"The filter signed_in is yes or no, not {value[:40]!r}.")
    return _ANSWERS[value.lower()]


def _too_many() -> InvalidInput:
    return InvalidInput(
        f"Filters take at most {MAX_FILTER_VALUES} values, of {LONGEST_FILTER_VALUE:,} characters each."
    )


# These have a fixed set of values, so a filter is shown in its proper spelling.
_SPELLINGS: dict[str, Callable[[Any], str]] = {
    "channel": lambda value: {name.lower(): name for name in CHANNELS}.get(value.lower(), value),
    "device": lambda value: "TV" if value.upper() == "TV" else value.capitalize(),
    "country": country_code,
    "language": language_code,
    "signed_in": _yes_or_no,
}
