"""The second pass: a chunk of page lines becomes a batch that is ready for Redis."""

from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from visits.counters.imported_lines import FAILED, LEFT_OUT, PAGEVIEW, ImportedLines, NewLines
from visits.counters.payload import EncodedBatch, encode
from visits.hits import ERRORS, Batch, HitFlag, fast_maker
from visits.ingest.access_logs.page_lines import PackedLines, PageLine
from visits.ingest.access_logs.summary import Summary
from visits.ingest.classify.accounts import NOBODY
from visits.ingest.classify.classifier import Classifier, Reason, ResolvedPath, SeenRequest
from visits.ingest.classify.locations import NOWHERE
from visits.ingest.classify.paths import LONGEST_PATH
from visits.ingest.classify.sources import REDIRECTS

ALREADY_IMPORTED = "already imported"
SUSPECTED = HitFlag.ROBOTS | HitFlag.NO_STYLES

_new_seen_request = fast_maker(SeenRequest)


class ToCount(NamedTuple):
    lines: PackedLines
    batch: Batch  # It is empty.
    suspects: dict[int, int]  # Signs, by browser.
    reads_agents: bool


class Counted(NamedTuple):
    batch: EncodedBatch
    lines: NewLines
    summary: Summary


class Counting:
    def __init__(self, classifier: Classifier, include_bots: bool) -> None:
        self._classifier = classifier
        self._signs = HitFlag.SERVER | (HitFlag.TRUSTED if include_bots else 0)
        self._remembered = lru_cache(maxsize=10_000)(self._resolve)

    def is_pageview(self, line: PageLine, reads_agents: bool) -> bool:
        seen, reason = self._classify(line, 0, reads_agents)
        return line.status in (200, 304) and not reason and not seen.path.is_infrastructure

    def count(self, task: ToCount, earlier: ImportedLines | None = None) -> Counted:
        """Without `earlier` every line is new, and Redis is not asked, so any process can do it."""
        packed, batch, suspects, reads_agents = task
        new, summary = NewLines(earlier), Summary()
        for line in packed.unpack():
            suspicion = 0 if line.signs & HitFlag.TRUSTED else suspects.get(line.browser, 0)
            seen, reason = self._classify(line, self._signs | line.signs | suspicion, reads_agents)
            if skipped := self._add(batch, new, line, seen, reason):
                summary.skipped[skipped] += 1
        if times := [hit.time for hit in batch.hits if hit.page]:
            summary.counted, summary.first_time, summary.last_time = len(times), min(times), max(times)
            summary.suspected = sum(1 for hit in batch.hits if hit.signs & SUSPECTED and hit.page)
        return Counted(encode(batch, self._classifier.calendar), new, summary)

    def _add(
        self, batch: Batch, new: NewLines, line: PageLine, seen: SeenRequest, reason: Reason | None
    ) -> str | None:
        """Returns why the line is not a pageview, if it is not."""
        classifier, status = self._classifier, line.status
        if status not in (200, 304):
            is_ignored = seen.path.ignored_by if status >= 500 else reason
            if not is_ignored and new.admit(line.time, line.text, FAILED):
                if status == 404:
                    classifier.count_missing(batch, seen)
                elif status in REDIRECTS:
                    classifier.count_redirect(batch, seen)
                else:
                    batch.tally(line.time, ERRORS, seen.path.page, str(status))
            return "not answered 200 or 304"
        if seen.path.is_infrastructure:
            return "not a page"
        if not new.admit(line.time, line.text, LEFT_OUT if reason else PAGEVIEW):
            return ALREADY_IMPORTED
        classifier.count_page(batch, seen, reason)
        return reason[0].lower().replace("ai ", "AI ") if reason else None

    def _classify(self, line: PageLine, signs: int, reads_agents: bool) -> tuple[SeenRequest, Reason | None]:
        time, _, _, path, query, _, address, agent, referrer, host, not_opened, _ = line
        resolved = self._remembered(path) if len(path) <= LONGEST_PATH else self._resolve(path)
        agent = agent if reads_agents else None
        seen = _new_seen_request(
            (time, resolved, address, agent, referrer, query, host, NOWHERE, NOBODY, (), signs)
        )
        return seen, self._classifier.why_left_out(seen) or not_opened

    def _resolve(self, path: str) -> ResolvedPath:
        return self._classifier.resolve_elsewhere(unquote(path, errors="backslashreplace"))
