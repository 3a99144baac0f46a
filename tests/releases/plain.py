"""Turns an answer into JSON values."""

import dataclasses
from collections.abc import Mapping
from datetime import date
from decimal import Decimal


def plain(value):
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Decimal):
        return repr(value)
    if isinstance(value, date):
        return value.isoformat()
    if hasattr(value, "model_dump"):
        return plain(value.model_dump())
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    # Audiences and segments are dataclasses too, but their answer is their members.
    if dataclasses.is_dataclass(value) and not hasattr(value, "__iter__"):
        return {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        # A report's notices are prose, and some say only that a figure is unknown.
        return {name: plain(item) for name, item in value.items() if name != "notices"}
    return [plain(item) for item in value]
