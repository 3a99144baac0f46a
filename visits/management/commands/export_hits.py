import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any

from django.core.management.base import CommandParser
from more_itertools import chunked

from tallyboard.commands import TallyboardCommand
from tallyboard.errors import InvalidInput
from tallyboard.files.csv_export import csv_lines
from visits.counters.sites import Site
from visits.reports.export import HitExport
from visits.reports.fields import parse_day


class Command(TallyboardCommand):
    help = "Writes a row for each pageview and event, with its visit's dimensions, as CSV or Parquet."
    needs_database = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--from", metavar="DATE", required=True, help="the first day, as YYYY-MM-DD")
        parser.add_argument("--to", metavar="DATE", required=True, help="the last day, included")
        parser.add_argument("--site", help="by default the one in settings")
        parser.add_argument("--output", type=Path, metavar="FILE", help="instead of standard output")
        parser.add_argument("--format", choices=["csv", "parquet"], help="csv, unless FILE ends in .parquet")
        parser.add_argument("--include-users", action="store_true", help="add the column user_id")
        parser.add_argument(
            "--include-suspected", action="store_true", help="also visits suspected of being bots"
        )

    def handle(self, *, output: Path | None, **options: Any) -> None:
        first, last = (parse_day(str(options[name])) for name in ("from", "to"))
        export = HitExport(
            Site.existing(options["site"]),
            first,
            last,
            with_users=options["include_users"],
            with_suspected=options["include_suspected"],
        )
        for notice in export.notices():
            self.stderr.write(notice, style_func=str)
        output = output and Path(output)
        is_parquet = (options["format"] or (output and output.suffix.lower()[1:])) == "parquet"
        chunks = map("".join, chunked(csv_lines(export.columns, export.rows()), 1000))
        if output:
            with _whole_or_not_at_all(output) as file:
                if is_parquet:
                    export.write_parquet(file)
                else:
                    file.writelines(map(str.encode, chunks))
        elif not is_parquet:
            for chunk in chunks:
                self.stdout.write(chunk, ending="")
        elif sys.stdout.isatty():
            raise InvalidInput("Parquet is not text. Name a file with --output.")
        else:
            export.write_parquet(sys.stdout.buffer)


@contextmanager
def _whole_or_not_at_all(path: Path) -> Iterator[IO[bytes]]:
    try:
        if path.exists() and not path.is_file():  # Such as a pipe, which must not be replaced.
            with path.open("wb") as stream:
                yield stream
            return
        with NamedTemporaryFile(dir=path.resolve().parent, prefix=".export-", delete=False) as draft:
            try:
                yield draft
                draft.flush()
                Path(draft.name).replace(path.resolve())
            finally:
                Path(draft.name).unlink(missing_ok=True)
    except OSError as error:
        raise InvalidInput(f"{path} cannot be written: {error.strerror or error}.") from None
