"""An import. All its files are read before any is counted, so that it can be judged as a whole."""

import errno
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from itertools import groupby
from typing import IO, NamedTuple

from tallyboard.conf import get_config
from tallyboard.errors import InvalidInput, TallyboardError
from visits.counters.hosts import hosts_by_site
from visits.counters.imported_lines import PAGEVIEW, QUARTER_SECONDS, ImportedLines, NewLines
from visits.counters.sites import Site
from visits.ingest.access_logs.browsers import Browsers, SharedAddress
from visits.ingest.access_logs.counting import Counted, Counting, ToCount
from visits.ingest.access_logs.formats.format_string import FormatString
from visits.ingest.access_logs.formats.parser import Parser
from visits.ingest.access_logs.own_hosts import own_hosts_in
from visits.ingest.access_logs.page_lines import Chunk, PageLines
from visits.ingest.access_logs.reading import Block, read_block
from visits.ingest.access_logs.summary import Summary
from visits.ingest.access_logs.unpacking import Damaged, blocks_of
from visits.ingest.access_logs.workers import Workers
from visits.ingest.classify.classifier import Classifier
from visits.ingest.sender import Sender
from visits.queries.hourly import HourOfDay, live_hours

# A file that starts with this many bad lines and no good one is no log, and is not read to its end.
_GIVE_UP_AFTER = 1000
# A shorter file may lack agents or referrers by chance, so the other files speak for it.
_TELLING_REQUESTS = 100


class _LogFile(NamedTuple):
    summary: Summary
    chunks: list[Chunk]


class LogImport:
    """`read` each file, then `refuse_live_hours`, then `count`. Only the last writes to the site."""

    def __init__(
        self,
        site: Site,
        include_bots: bool = False,
        own_hosts: Iterable[str] = (),
        log_format: str | None = None,
        processes: int | None = None,
    ) -> None:
        if site.is_synthetic:
            raise InvalidInput(f"The site {site.name!r} holds synthetic data. Import into another.")
        self._site, self._include_bots = site, include_bots
        self._format = None if log_format is None else FormatString(log_format)
        hosts = (*own_hosts_in(own_hosts), *hosts_by_site().get(site.name, ()))
        classifier = Classifier(get_config(), hosts, include_bots)
        classifier.calendar = site.calendar
        self._counting, self._sender = Counting(classifier, include_bots), Sender()
        self._readers = Workers(read_block, processes)
        self._counters = Workers(self._counting.count, processes)
        self._files: list[_LogFile] = []
        self._any_has_agents = self._any_has_referrers = False
        with _temporary_space():
            self._browsers, self._pages = Browsers(), PageLines()

    def close(self) -> None:
        self._readers.close()
        self._counters.close()
        self._browsers.close()
        self._pages.close()

    @property
    def summaries(self) -> list[Summary]:
        return [log.summary for log in self._files]

    @property
    def chunks(self) -> int:
        """How often `count` will call `advance`."""
        return sum(len(log.chunks) for log in self._files)

    @property
    def shared_address(self) -> SharedAddress | None:
        """Known once counting has begun."""
        return self._browsers.shared_address

    def lacks_agents(self, summary: Summary) -> bool:
        return not summary.has_agents and (summary.requests >= _TELLING_REQUESTS or not self._any_has_agents)

    def lacks_referrers(self, summary: Summary) -> bool:
        is_telling = summary.requests >= _TELLING_REQUESTS
        return not summary.has_referrers and (is_telling or not self._any_has_referrers)

    def read(self, name: str, file: IO[bytes]) -> None:
        log = _LogFile(Summary(name), [])
        with _temporary_space():
            for block in self._readers.map(self._blocks(file, log.summary)):
                log.summary.add(block.summary)
                self._browsers.add(block.browsers)
                log.chunks.extend(map(self._pages.write, block.pages))
                if log.summary.is_not_a_log and log.summary.malformed >= _GIVE_UP_AFTER:
                    break
        self._files.append(log)
        self._any_has_agents |= log.summary.has_agents
        self._any_has_referrers |= log.summary.has_referrers

    def refuse_live_hours(self) -> None:
        """Raises if it would add a pageview to an hour that has pageviews which no import counted."""
        quarters = {quarter for log in self._files for chunk in log.chunks for quarter in chunk.quarters}
        hours = {one: HourOfDay(*self._site.calendar.hour_of(one * QUARTER_SECONDS)) for one in quarters}
        live = live_hours(self._site, set(hours.values()))
        doubled: set[HourOfDay] = set()
        for log in self._files:
            earlier, reads_agents = ImportedLines(self._site), not self.lacks_agents(log.summary)
            for chunk in log.chunks:
                if live.isdisjoint(hours[quarter] for quarter in chunk.quarters):
                    continue
                trial = NewLines(earlier)
                for line in self._pages.read(chunk).unpack():
                    hour = hours[int(line.time) // QUARTER_SECONDS]
                    if (
                        hour in live
                        and hour not in doubled
                        and self._counting.is_pageview(line, reads_agents)
                        and trial.admit(line.time, line.text, PAGEVIEW)
                    ):
                        doubled.add(hour)
        if doubled:
            raise InvalidInput(self._describe_overlap(sorted(doubled)))

    def count(self, advance: Callable[[], None] = lambda: None) -> Iterator[Summary]:
        """Yields each file's summary when it has been counted."""
        self._readers.close()
        with _temporary_space():
            self._browsers.judge()
        for log in self._files:
            imported = ImportedLines(self._site)
            for counted in self._count_chunks(log, imported):
                advance()
                if changes := imported.changes_for(counted.lines):
                    self._sender.send_encoded(counted.batch, changes)
                log.summary.add(counted.summary)
            yield log.summary
        self._counters.close()
        self._sender.settle(self._site)

    def _blocks(self, file: IO[bytes], summary: Summary) -> Iterator[Block]:
        parser = Parser()
        try:
            for lines in blocks_of(file):
                yield Block(lines, (self._format or copy(parser)).parse)
                parser.pass_over(lines)
        except Damaged as damage:
            summary.damage = damage

    def _count_chunks(self, log: _LogFile, imported: ImportedLines) -> Iterator[Counted]:
        def task(chunk: Chunk) -> ToCount:
            lines, batch = self._pages.read(chunk), self._sender.new_batch(self._site.name)
            suspects = {} if self._include_bots else self._browsers.signs_of(lines.browsers)
            return ToCount(lines, batch, suspects, not self.lacks_agents(log.summary))

        # Whether a line of an hour that was imported before is new depends on the lines before it.
        for is_repeat, chunks in groupby(log.chunks, lambda chunk: imported.has_any_in(chunk.quarters)):
            if is_repeat:
                yield from (self._counting.count(task(chunk), imported) for chunk in chunks)
            else:
                yield from self._counters.map(map(task, chunks))

    def _describe_overlap(self, hours: list[HourOfDay]) -> str:
        first, last = (f"{self._site.calendar.hour_start(*hours[at]):%Y-%m-%d %H:%M %Z}" for at in (0, -1))
        which = f"{len(hours):,} hours, from {first} to {last}" if hours[1:] else f"the hour from {first}"
        return (
            f"The site {self._site.name!r} was already tracked live in {which}, so the log's pageviews of "
            "that time would count twice. Nothing was imported. Leave those lines out, import into another "
            "--site, or add --force if they are other requests than those that were tracked."
        )


@contextmanager
def _temporary_space() -> Iterator[None]:
    try:
        yield
    except (sqlite3.OperationalError, OSError) as error:
        if isinstance(error, OSError) and error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise TallyboardError(
            f"A temporary file cannot be written ({error}). Nothing was imported. Set TMPDIR to a folder "
            "with more room."
        ) from None
