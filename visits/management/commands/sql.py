import sys
from datetime import date, time
from decimal import Decimal
from typing import Any

import orjson
from django.core.management.base import CommandParser
from rich.cells import cell_len

from tallyboard.commands import TallyboardCommand
from visits.counters.sites import Site
from visits.history.snapshot import History
from visits.queries.public_tables import answer
from visits.values import printable

_LONGEST_CELL = 2000


class Command(TallyboardCommand):
    help = "Answers a query in DuckDB's SQL on a site's tables visits, hits and events. It changes nothing."
    needs_database = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("query", help='such as "DESCRIBE visits", or - to read it from standard input')
        parser.add_argument("--site", help="by default the one in the settings")
        parser.add_argument("--json", dest="as_json", action="store_true", help="print a list of objects")

    def handle(self, *, query: str, site: str | None, as_json: bool, **options: Any) -> None:
        columns, rows = answer(History(Site.existing(site)), sys.stdin.read() if query == "-" else query)
        if as_json:
            listed = [dict(zip(columns, row, strict=True)) for row in rows]
            self.stdout.write(orjson.dumps(_for_json(listed), default=str).decode())
            return
        # Visitors chose some of this text, so it must not steer the terminal.
        lines = [
            ["NULL" if value is None else printable(str(value), _LONGEST_CELL) for value in row]
            for row in (columns, *rows)
        ]
        widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
        for line in lines:
            cells = (text + " " * (width - cell_len(text)) for text, width in zip(line, widths, strict=True))
            self.stdout.write("  ".join(cells).rstrip())
        if not rows:
            self.stdout.write("No rows.")


def _for_json(value: Any) -> Any:
    """Write decimals and very large integers as numbers, with every digit."""
    if isinstance(value, dict):
        return {str(key): _for_json(one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_for_json, value))
    if type(value) in (int, Decimal):
        return orjson.Fragment(f"{Decimal(value):f}")
    return value.isoformat() if isinstance(value, date | time) else value
