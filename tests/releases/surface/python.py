"""Facts about Python names: arguments, and the fields of what is returned.

A returned record is found through the return annotation, so its class may move or be renamed.
"""

import dataclasses
import inspect
from contextlib import suppress
from importlib import import_module
from typing import get_args, get_type_hints

from tests.releases.surface.names import NAMES

# Dataclasses whose fields are their own business. Their public members are in NAMES.
_NOT_RECORDS = {"Audience", "UserSet", "Segment", "Campaign", "Funnel"}


def describe(names=NAMES):
    described = {}
    for module, listed in names.items():
        for name in listed:
            with suppress(ImportError, AttributeError):  # It is then reported as gone.
                described[f"python {module}:{name}"] = facts_of(resolve(module, name))
    return described


def resolve(module, name):
    found = import_module(module)
    for part in name.split("."):
        found = getattr(found, part.removesuffix("()"))
        if part.endswith("()"):
            found = get_type_hints(found)["return"]
    return found


def facts_of(thing):
    if isinstance(thing, property):
        return ["is a property", *_returned(thing.fget)]
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return [f"is a {base.__name__}" for base in thing.__mro__[1:-2]]
    if inspect.isclass(thing):
        return [*_arguments(thing)]
    if inspect.isroutine(thing) and thing.__name__.startswith("__"):
        return [*_returned(thing)]  # Nobody names an operator's argument.
    if inspect.isroutine(thing):
        kind = ["is a class method"] * inspect.ismethod(thing) + ["is async"] * inspect.iscoroutinefunction(
            thing
        )
        return [*(kind or ["is a function"]), *_arguments(thing), *_returned(thing)]
    return []


def _arguments(function):
    arguments = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    for position, one in enumerate(arguments):
        if one.kind is one.VAR_KEYWORD:
            yield "takes any keyword"
        elif one.kind is one.VAR_POSITIONAL:
            yield f"takes any number from {position}"
        else:
            yield {
                one.POSITIONAL_ONLY: f"takes {one.name} at {position}, by position only",
                one.POSITIONAL_OR_KEYWORD: f"takes {one.name} at {position}",
                one.KEYWORD_ONLY: f"takes {one.name} by keyword only",
            }[one.kind]
            yield f"requires {one.name}" if one.default is one.empty else f"{one.name}={one.default!r}"


def _returned(function):
    return dict.fromkeys(_fields(get_type_hints(function).get("return"), "returns "))


def _fields(annotation, prefix):
    for inner in get_args(annotation):
        yield from _fields(inner, prefix)
    if not inspect.isclass(annotation) or annotation.__name__ in _NOT_RECORDS:
        return
    positions = getattr(annotation, "_fields", ())
    if positions or dataclasses.is_dataclass(annotation):
        properties = inspect.getmembers(annotation, lambda member: isinstance(member, property))
        for name, inner in {**get_type_hints(annotation), **dict(properties)}.items():
            if not name.startswith("_"):
                yield f"{prefix}.{name}" + (f" at {positions.index(name)}" if name in positions else "")
                yield from _fields(inner, f"{prefix}.{name}")
