"""The boards' part in the storage and personal data pages, and in backups."""

import logging
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any

from django.db.models import Model

from leaderboard import personal
from leaderboard.models import Board, FinalStanding, Season
from leaderboard.ranking import open_store
from leaderboard.seasons import ending
from leaderboard.store import claims, keys, whole_board
from leaderboard.store.memory import memory_by_kind
from leaderboard.upgrades import boards as upgrades
from tallyboard import datetimes
from tallyboard.app_data import AppData, Finding, KeyGroup, Level, Person, Role, Usage
from tallyboard.databases import database_of
from tallyboard.errors import REDIS_ERRORS, InvalidInput, TallyboardError, unless_writes_are_refused

logger = logging.getLogger("tallyboard")


class BoardsData(AppData):
    def memory(self) -> Iterator[Usage]:
        for slug in Board.objects.values_list("slug", flat=True):
            yield from (Usage(f"Board {slug}", kind, size) for kind, size in memory_by_kind(slug).items())

    def roles(self) -> Iterator[Role]:
        permissions = self.permissions("view_board change_players ban_players remove_players")
        yield Role(
            "Tallyboard moderators", "See every board, and add, correct, ban or remove players.", permissions
        )

    def health(self) -> Iterator[Finding]:
        late = Season.objects.filter(announced_at=None, end__lt=datetimes.now() - timedelta(hours=1))
        for season in late.filter(added_at__lt=datetimes.now() - timedelta(hours=1)).select_related("board"):
            warning = (
                f"The season “{season}” of {season.board} is over, but the game has not been told. "
                "Nobody may have used the board since, or a receiver of season_ended fails. "
                "Run housekeeping, which says why."
            )
            yield Finding("Boards", f"{season.board}: {season}", "Not yet announced", warning)

    def keep_house(self, is_asked_for: bool) -> Iterator[str]:
        """Each board gets its turn before a failure is reported."""
        failures = []
        for row in Board.objects.all():
            if not (is_asked_for or claims.claim(row.slug, "housekeeping", 55)):
                continue
            try:
                store = open_store(row)
                for season in ending.end_seasons(store, is_asked_for):
                    yield f"Board {row.slug}: ended the season {season.name!r}."
                store.catch_up()
                if upgrades.finish(store) if is_asked_for else upgrades.take_turn(store):
                    yield f"Board {row.slug}: upgraded from an earlier release."
            except REDIS_ERRORS:
                raise
            except Exception as error:  # A receiver may raise anything.
                logger.exception("Housekeeping could not finish the board %s.", row.slug)
                failures.append(f"Board {row.slug}: {error or type(error).__name__}")
        if failures:
            raise TallyboardError(" ".join(failures))

    def before_backup(self) -> None:
        """Finish any upgrade, because a backup could miss results that moved while it copied the keys."""
        for row in Board.objects.using(database_of(Board)):
            # A board that cannot be used is not being upgraded either, and is copied as it is.
            with suppress(TallyboardError), unless_writes_are_refused():
                upgrades.finish(open_store(row))

    def models_behind_keys(self) -> list[type[Model]]:
        return [Season, FinalStanding]

    def rows_behind_keys(self, warn: Callable[[str], None]) -> Iterator[Model]:
        """Seasons come after the keys. So one that leaves Redis during the backup is found in SQL."""
        boards = list(Board.objects.using(database_of(Board)).values_list("pk", flat=True))

        def rows() -> Iterator[Model]:
            for season in Season.objects.using(database_of(Season)).filter(board__in=boards):
                yield season
                final = FinalStanding.objects.using(database_of(FinalStanding)).filter(season=season)
                yield from final.order_by("pk").iterator() if season.frozen_at else ()

        return rows()

    def after_restore(self, notes: dict[str, str]) -> list[str]:
        for row in Board.objects.filter(seasons__frozen_at__isnull=False).distinct():
            ending.drop_frozen(open_store(row))
        return []

    def places(self) -> Iterator[str]:
        return map(personal.board_place, Board.objects.values_list("slug", flat=True))

    def levels(self) -> Iterator[Level]:
        yield Level("board", "board viewer", "See it, even if it is private.", self.permissions("view_board"))
        moderating = self.permissions("view_board change_players ban_players remove_players")
        yield Level("board", "board moderator", "Also add, correct, ban or remove players.", moderating)

    def export(self, person: Person) -> dict[str, dict[str, Any]]:
        with suppress(InvalidInput):  # A user's id need not be one that a player can have.
            found = personal.export_player(person.id, users_only=person.kind == "user")
            return {personal.board_place(slug): data for slug, data in found.items()}
        return {}

    def erase(self, person: Person, leave_out: Container[str]) -> list[str]:
        with suppress(InvalidInput):
            return personal.remove_everywhere(person.id, person.kind == "user", leave_out)
        return []

    def group_of(self, key: str) -> KeyGroup | None:
        """Histories have a key for each player, and no rank depends on them."""
        slug = keys.board_of(key)
        return KeyGroup(1, f"the board {slug}", partial(whole_board.list_keys, slug)) if slug else None
