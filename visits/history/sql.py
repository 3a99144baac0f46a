"""Puts statements together so that text is always a bound value, and never part of the statement."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from string import Formatter

import orjson


@dataclass(frozen=True)
class Sql:
    text: str
    values: tuple[str, ...] = ()


Value = Sql | str | int | date | None

TRUE, FALSE = Sql("true"), Sql("false")


def sql(template: str, **values: Value) -> Sql:
    """Fill each `{name}` with a piece of SQL or a value."""
    pieces = []
    for text, field, _, _ in Formatter().parse(template):
        pieces += [Sql(text), *([] if field is None else [_as_sql(values[field])])]
    return joined("", pieces)


def joined(separator: str, values: Iterable[Value]) -> Sql:
    pieces = list(map(_as_sql, values))
    return Sql(
        separator.join(piece.text for piece in pieces),
        tuple(value for piece in pieces for value in piece.values),
    )


def all_of(conditions: Iterable[Sql]) -> Sql:
    return sql("({all})", all=joined(") AND (", list(conditions) or [TRUE]))


def any_of(conditions: Iterable[Sql]) -> Sql:
    return sql("(({any}))", any=joined(") OR (", list(conditions) or [FALSE]))


def is_among(column: str, values: Iterable[Value]) -> Sql:
    """Return the test for a short list of values. A long one needs `texts`."""
    listed = joined(", ", values)
    return sql("{column} IN ({listed})", column=Sql(column), listed=listed) if listed.text else FALSE


def texts(values: Iterable[str]) -> Sql:
    """Return a list of any length. It is bound as one value, which is far quicker than many."""
    return sql("""from_json({json}, '["VARCHAR"]')""", json=orjson.dumps(list(values)).decode())


def numbers(values: Iterable[int]) -> Sql:
    return Sql(f"""from_json('{orjson.dumps(list(values)).decode()}', '["BIGINT"]')""")


def name(identifier: str) -> Sql:
    return Sql('"{}"'.format(identifier.replace('"', '""')))


def literal(text: object) -> Sql:
    """Return text of our own, such as a file's path, for where a statement takes no bound value."""
    return Sql("'{}'".format(str(text).replace("'", "''")))


def _as_sql(value: Value) -> Sql:
    if isinstance(value, Sql):
        return value
    if isinstance(value, str):
        return Sql("?", (value.encode(errors="replace").decode(),))
    if isinstance(value, date):
        return Sql(f"DATE '{value}'")
    if value is None or isinstance(value, bool):
        return Sql({None: "NULL", True: "true", False: "false"}[value])
    return Sql(f"({value:d})" if value < 0 else f"{value:d}")
