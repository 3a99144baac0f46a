import sys
from collections.abc import Iterator
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from tallyboard.commands import TallyboardCommand, progress_bar
from tallyboard.errors import InvalidInput
from visits.counters.sites import Site
from visits.ingest.access_logs.importer import LogImport
from visits.ingest.access_logs.summary import Summary
from visits.ingest.access_logs.workers import MOST_PROCESSES

_NAMES_SHOWN = 3


class Command(TallyboardCommand):
    help = (
        "Counts the pageviews in access logs: common, combined, AWS load balancers', W3C (CloudFront, IIS) "
        "or JSON lines, plain or packed by gzip, bzip2, xz or zstd. Importing a line again does not count "
        "it again."
    )
    needs_database = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", metavar="FILE", help="- is standard input")
        parser.add_argument("--site", help="by default the one in settings")
        parser.add_argument("--include-bots", action="store_true")
        parser.add_argument(
            "--host",
            action="append",
            default=[],
            help="the site's own host name, so that it does not count as a source; may be repeated",
        )
        parser.add_argument(
            "--format",
            help="nginx's log_format or Apache's LogFormat string, for a format that is not recognised",
        )
        parser.add_argument("--force", action="store_true", help="also imports hours that were tracked live")
        parser.add_argument(
            "--processes",
            type=int,
            choices=range(1, MOST_PROCESSES + 1),
            help="how many share the work on a long log; by default one for each core",
        )

    def handle(self, *, files: list[str], include_bots: bool, host: list[str], **options: Any) -> None:
        site = Site.open(options["site"])
        for name in files:
            if name != "-" and (Path(name).is_dir() or not Path(name).exists()):
                raise InvalidInput(f"There is no file {name!r}. Nothing was imported.")
        if notice := site.zone_notice():
            self.stderr.write(notice)
        with closing(LogImport(site, include_bots, host, options["format"], options["processes"])) as logs:
            for name in files:
                _read(logs, name)
            if not options["force"]:
                logs.refuse_live_hours()
            counted = []
            try:
                with progress_bar() as progress:
                    task = progress.add_task("Counting", total=logs.chunks)
                    for summary in logs.count(partial(progress.advance, task)):
                        counted.append(summary)
            finally:  # After a failure too, it says which files are done.
                for summary in counted:
                    self._describe(summary, site)
        for warning in _warnings(logs):
            self.stderr.write(warning)
        if failures := list(_failures(counted)):
            raise InvalidInput("\n".join(failures))

    def _describe(self, summary: Summary, site: Site) -> None:
        counted = f"counted as pageviews of {site.name!r}"
        if summary.counted:
            counted += (
                f", {site.calendar.day_of(summary.first_time)} to {site.calendar.day_of(summary.last_time)}"
            )
        rows = [
            (summary.read, "lines read"),
            (summary.counted, counted),
            *((count, f"skipped: {reason}") for reason, count in summary.skipped.most_common()),
            (summary.malformed, "malformed"),
        ]
        lines = [summary.name, *(f"{count:>11,} {what}" for count, what in rows)]
        lines += [f"{'':14}line {number}: {cause}" for number, cause in summary.first_malformed]
        if unlisted := summary.malformed - len(summary.first_malformed):
            lines.append(f"{'':14}and {unlisted:,} more")
        if summary.suspected:
            lines.append(
                f"Of the pageviews, {summary.suspected:,} were marked as suspected of being bots'. "
                "They are kept, but out of the figures: `report --include-suspected` shows them."
            )
        self.stdout.write("\n".join(lines))


def _warnings(logs: LogImport) -> Iterator[str]:
    with_requests = [summary for summary in logs.summaries if summary.requests]
    cure = "If the lines do have them, delete these days in admin and import again with --format."
    if names := [summary.name for summary in with_requests if logs.lacks_agents(summary)]:
        yield (
            f"The log has no user agents ({_some(names)}), so bots count as people, and devices and browsers "
            f"are unknown. {cure}"
        )
    if names := [summary.name for summary in with_requests if logs.lacks_referrers(summary)]:
        yield f"The log has no referrers ({_some(names)}), so visits without campaign tags are Direct. {cure}"
    if shared := logs.shared_address:
        what = "share one address, probably a proxy's" if shared.address else "have no client address"
        yield (
            f"Warning: {shared.share:.0%} of the lines {what}, so different people count as one visitor. "
            "Have the server log X-Forwarded-For, and name it in --format if it is not found."
        )


def _failures(summaries: list[Summary]) -> Iterator[str]:
    for summary in summaries:
        if damage := summary.damage:
            yield (
                f"The {damage.packer} data is damaged after line {summary.read:,} of {summary.name} "
                f"({damage.cause}). The lines up to there are counted, and importing a sound copy adds only "
                "the rest."
            )
    if names := [summary.name for summary in summaries if summary.is_not_a_log]:
        yield (
            f"No line of {', '.join(names)} could be read. A log must be UTF-8 text, plain or packed by "
            "gzip, bzip2, xz or zstd. If its format is not recognised, give nginx's or Apache's format "
            "string as --format."
        )


def _some(names: list[str]) -> str:
    rest = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {rest:,} more" if rest > 0 else "")


def _read(logs: LogImport, name: str) -> None:
    try:
        with progress_bar() as progress:
            if name == "-" or not Path(name).is_file():
                progress.add_task("Reading", total=None)
                with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as stream:
                    logs.read(name, stream)
            else:
                with progress.open(name, "rb", description="Reading") as file:
                    logs.read(name, file)
    except OSError as error:
        raise InvalidInput(f"{name} cannot be read: {error.strerror}. Nothing was imported.") from None
