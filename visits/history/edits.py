"""Changes to rows. Files never change, so an edit is a way to read a table, and rewriting stores that."""

from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import md5

from visits.history.sql import Sql, Value, is_among, joined, literal, name, sql
from visits.history.tables import Table, Tables


@dataclass(frozen=True)
class Edit:
    """The rows that pass `where` get new values or, if there are none, are deleted."""

    where: Sql
    values: Mapping[str, Value] | None = None

    def applied_to(self, table: Table) -> Table:
        if self.values is None:
            rows = sql(
                "SELECT * FROM ({rows}) WHERE ({where}) IS NOT true", rows=table.rows, where=self.where
            )
        else:
            template = "CASE WHEN {where} THEN {value} ELSE {column} END AS {column}"
            changed = (
                sql(template, where=self.where, value=value, column=name(column))
                for column, value in self.values.items()
            )
            rows = sql(
                "SELECT * REPLACE ({changed}) FROM ({rows})", changed=joined(", ", changed), rows=table.rows
            )
        return table._replace(rows=rows)


Edits = Mapping[str, Edit]  # By table.


def edited(tables: Tables, edits: Edits) -> dict[str, Table]:
    return {one: edits[one].applied_to(table) if one in edits else table for one, table in tables.items()}


def digest_of_user(user_id: str) -> str:
    """Return what a tombstone holds in place of the id."""
    return md5(user_id.encode(), usedforsecurity=False).hexdigest()


def erasing(tombstones: Mapping[str, int]) -> Edits:
    """Return the edits that delete these users' events, and make their visits anonymous."""
    if not tombstones:
        return {}
    is_theirs = is_among("md5(user_id)", map(literal, tombstones))
    cases = (
        sql("WHEN {user} THEN {mark}", user=literal(user), mark=mark) for user, mark in tombstones.items()
    )
    mark = sql("CASE md5(user_id) {cases} END", cases=joined(" ", cases))
    return {
        "visits": Edit(is_theirs, {"user_id": literal(""), "signed_in": False, "mark": mark}),
        "events": Edit(is_theirs),
    }
