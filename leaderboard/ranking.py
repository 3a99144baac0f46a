"""The public interface to a board."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any, Self

from django.core.exceptions import ValidationError
from django.db import IntegrityError

from leaderboard.batches import Submission
from leaderboard.calls.base import problems_in
from leaderboard.calls.own_scores import OwnScoreCalls
from leaderboard.calls.players import Attribute
from leaderboard.calls.results import Moment, ResultCalls
from leaderboard.calls.seasons import SeasonCalls
from leaderboard.calls.teams import TeamCalls
from leaderboard.details import Details
from leaderboard.models import Board
from leaderboard.players import Attributes, PlayerId
from leaderboard.reads.entries import Entry
from leaderboard.reads.rankings import Ranking
from leaderboard.reads.selection import Selection
from leaderboard.rules import ALL_TIME, Rules
from leaderboard.scores import ScoreInput
from leaderboard.seasons import ending
from leaderboard.store.runner import DESCRIBE, Store
from leaderboard.submitting import Result, Submitter, Summary, submit_plain
from leaderboard.upgrades import boards as upgrades
from tallyboard.databases import atomic
from tallyboard.errors import InvalidInput, TallyboardError

__all__ = ["Attribute", "Entry", "Leaderboard", "Moment", "Submission"]


class Leaderboard(OwnScoreCalls, ResultCalls, SeasonCalls, TeamCalls):
    """A board. Its own reads are those of the all-time ranking, and `select` gives any other.

    An instance may be kept and shared between threads: it notices when the board's rules change.
    """

    def __init__(self, board: Board) -> None:
        if not isinstance(board, Board):
            raise TypeError("To get a board by its slug, call Leaderboard.open(slug).")
        super().__init__(open_store(board), Selection())
        self._store.when_due = ending.in_passing

    @classmethod
    def create(cls, slug: str, *, exist_ok: bool = False, **rules: Any) -> Self:
        """Make a board. `rules` are the fields of `Board`. With `exist_ok`, open it as it is if it exists."""
        try:
            board = new_board(slug, **rules)
            with atomic(Board):
                board.save()
        except (InvalidInput, IntegrityError):
            if not Board.objects.filter(slug=slug).exists():
                raise
            if not exist_ok:
                raise InvalidInput(f"There is already a board {slug!r}. Use Leaderboard.open.") from None
            return cls.open(slug)
        return cls(board)

    @classmethod
    def open(cls, slug: str) -> Self:
        return cls(Board.named(slug))

    def select(self, period: str = ALL_TIME, where: dict[str, Any] | None = None) -> Ranking:
        """For example `select("week", {"country": ["SE", "NO"], "score": (500, None)})`."""
        return Ranking(self._store, Selection.of(period, where or {}))

    def submit(
        self,
        player: PlayerId,
        score: ScoreInput,
        *,
        name: str | None = None,
        attributes: Attributes | None = None,
        idempotency_key: str | None = None,
        when: datetime | None = None,
        details: Details | None = None,
        second: ScoreInput | None = None,
    ) -> Result:
        """Record a score in every period that holds `when`, in one atomic step."""
        is_bare = (name, attributes, idempotency_key, when, details, second) == (None,) * 6
        if is_bare and (result := submit_plain(self._store, player, score)):
            return result
        return Submitter(self._store, when).one(
            Submission(player, score, name, attributes, idempotency_key, details, second)
        )

    def submit_many(
        self,
        submissions: Iterable[Submission | tuple[PlayerId, ScoreInput]],
        *,
        when: datetime | None = None,
        notify: bool = True,
        progress: Callable[[int], object] | None = None,
    ) -> Summary:
        """Check every score, then write them in order, in steps.

        Without `notify`, no signal is sent. `progress` is called with the size of each step.
        """
        return Submitter(self._store, when, notify).many(list(submissions), progress)

    def clear(self) -> None:
        """Remove every player, and keep the rules and the standings of ended seasons."""
        if self.board.unfinished_seasons():
            with suppress(TallyboardError):  # Clearing is also the way out for a board that cannot be read.
                ending.freeze_due(self._store)
        upgrades.clear(self._store.slug)
        self.held_scores().delete()

    def delete(self) -> None:
        self.board.delete()

    def limit_walks(self, watch: Callable[[int, bool], object]) -> None:
        """For a request's own instance. See `Store.on_walk`."""
        self._store.on_walk = watch

    def readable_periods(self) -> list[str]:
        """The current ones, the kept ones, and then the ended seasons."""
        ended = [season.period for season in self.seasons() if season.state == "ended"]
        return self.rules.current_periods() + self.periods() + ended

    def periods(self) -> list[str]:
        """The months, weeks and days that can be read, the latest first."""
        names = self._store.attempt(
            lambda rules: self._store.run(
                DESCRIBE, rules, {"action": "periods", "kept_from": rules.kept_from()}
            )
        )
        return [name for name in map(bytes.decode, names) if self.rules.period(name).unit in self.rules.units]


def open_store(board: Board) -> Store:
    return Store(board.slug, Rules(board), lambda: Rules(Board.named(board.slug)), upgrades.make_ready)


def new_board(slug: str, **rules: Any) -> Board:
    """A valid board that is not saved yet."""
    if unknown := rules.keys() - {field.name for field in Board._meta.fields if field.name != "team_rules"}:
        raise InvalidInput(f"A board has no rule {min(unknown)!r}.")
    board = Board(slug=slug, **{"name": slug, **rules})
    try:
        board.clean_fields()
        board.validate_unique()
        board.clean()
    except ValidationError as error:
        raise InvalidInput(f"The board {slug[:60]!r} cannot be made. {problems_in(error)}") from None
    return board
