from datetime import datetime, timedelta
from functools import partial
from hashlib import blake2b
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.utils import timezone

from leaderboard.models.board import Board
from leaderboard.models.options import REWARDS_HELP
from leaderboard.players import clean_text
from leaderboard.rewards import Reward, parse_rewards, validate_rewards
from leaderboard.rules import Rules
from leaderboard.store import whole_board
from tallyboard import datetimes
from tallyboard.databases import after_commit, database_of
from tallyboard.datetimes import AwareDateTimeField
from tallyboard.errors import InvalidInput
from tallyboard.periods import EARLIEST_DAY, LATEST_DAY

MOST_AT_ONCE = 3
MOST_UNFINISHED = 100
# A season that is added after its end takes backdated scores for this long.
TIME_TO_FILL = timedelta(minutes=10)


class Season(models.Model):
    """Its ranking is in Redis until it ends, and then in `FinalStanding`. See `seasons/ending.py`."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="seasons")
    name = models.CharField(
        max_length=100, help_text="Names the season in URLs and code. It cannot be changed."
    )
    start = AwareDateTimeField(
        help_text="Scores that were submitted before the season was added do not count."
    )
    end = AwareDateTimeField(help_text="The first moment that no longer counts.")
    rewards = models.TextField(blank=True, validators=[validate_rewards], help_text=REWARDS_HELP)
    number = models.PositiveIntegerField(null=True, editable=False)  # If the board's schedule made it.
    has_leagues = models.BooleanField(default=False, editable=False)  # If the board has any.
    added_at = AwareDateTimeField(default=timezone.now, editable=False)
    frozen_at = AwareDateTimeField(null=True, editable=False)
    announced_at = AwareDateTimeField(null=True, editable=False)

    class Meta:
        default_permissions = []
        ordering = ["-start", "name"]
        constraints = [
            models.UniqueConstraint(
                fields=["board", "name"],
                name="leaderboard_season_name",
                violation_error_message="The board already has a season of that name.",
            ),
            models.UniqueConstraint(fields=["board", "number"], name="leaderboard_season_number"),
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self.pk is None:
            # Promotion needs one season after another. So there are no leagues in one that overlaps
            # another with leagues, or that comes before one which has begun.
            is_extra = self.number is None and self.board.season_every
            rivals = self._others().filter(start__lt=max(self.end, self.added_at), end__gt=self.start)
            self.has_leagues = not is_extra and not rivals.filter(has_leagues=True).exists()
        with transaction.atomic(database_of(Season)):
            super().save(*args, **kwargs)
            self.board.retract_rules()

    def delete(self, *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        with transaction.atomic(database_of(Season)):
            deleted = super().delete(*args, **kwargs)
            self.board.retract_rules()
        after_commit(partial(whole_board.drop_period, self.board.slug, self.key), database_of(Season))
        return deleted

    def clean(self) -> None:
        if not (self.board_id and self.name and self.start and self.end):
            return
        try:
            self.name = clean_text(self.name, "A season's name")
        except InvalidInput as error:
            raise ValidationError({"name": str(error)}) from None
        if (
            not EARLIEST_DAY.year <= self.start.year <= self.end.year <= LATEST_DAY.year
            or self.end <= self.start
        ):
            raise ValidationError(
                f"A season must end after it starts, within {EARLIEST_DAY.year} to {LATEST_DAY.year}."
            )
        if stored := Season.objects.using(database_of(Season)).filter(pk=self.pk).first():
            self._check_change(stored)
        elif len(self.board.unfinished_seasons()) >= MOST_UNFINISHED:
            raise ValidationError(f"A board has at most {MOST_UNFINISHED} seasons that have not ended.")
        others = [one for one in self._overlapping() if not one.frozen_at]
        for moment in (max(one.start, self.start) for one in others):
            if sum(one.start <= moment < one.end for one in others) >= MOST_AT_ONCE:
                raise ValidationError(f"A board has at most {MOST_AT_ONCE} seasons at a time.")

    @property
    def key(self) -> str:
        """Its period in Redis. Not by primary key, which a rolled-back transaction may give out again."""
        # Bans and results remember a deleted season's key, so one that is added again needs another.
        added = "" if self.number else f"\n{int(self.added_at.timestamp())}"
        return f"season-{blake2b((self.name + added).encode(), digest_size=6).hexdigest()}"

    @property
    def period(self) -> str:
        """What `select` takes."""
        return f"season:{self.name}"

    @property
    def closes(self) -> datetime:
        return self.end if self.added_at < self.end else self.added_at + TIME_TO_FILL

    @property
    def state(self) -> str:
        now = datetimes.now()
        return "ended" if self.frozen_at or now >= self.end else "running" if now >= self.start else "coming"

    @property
    def reward_tiers(self) -> list[Reward]:
        return parse_rewards(self.rewards)

    def standings(self, teams: str = "") -> "models.QuerySet[FinalStanding]":
        """The final ones, best first: of players, or of the teams by this attribute."""
        return FinalStanding.objects.using(database_of(FinalStanding)).filter(season=self, teams=teams)

    def _others(self) -> "models.QuerySet[Season]":
        return Season.objects.using(database_of(Season)).filter(board=self.board_id).exclude(pk=self.pk)

    def _overlapping(self) -> "models.QuerySet[Season]":
        return self._others().filter(start__lt=self.end, end__gt=self.start)

    def _check_change(self, stored: "Season") -> None:
        if stored.state == "ended":
            raise ValidationError("This season has ended, and cannot be changed.")
        if (stored.name, stored.board_id) != (self.name, self.board_id):
            raise ValidationError("A season's name and board cannot be changed.")
        if stored.state == "running" and stored.start != self.start:
            raise ValidationError("This season has begun, so its start cannot be changed.")
        if self.has_leagues and self.board.tiers and any(one.has_leagues for one in self._overlapping()):
            raise ValidationError("Two seasons with leagues cannot overlap. Move the later one first.")


def cascade_unread(collector: Any, field: Any, sub_objs: Any, using: str) -> None:
    """Under CASCADE, admin would load each of a million rows to ask about them."""
    collector.fast_deletes.append(sub_objs)


cascade_unread.lazy_sub_objs = True  # type: ignore[attr-defined]


class FinalStanding(models.Model):
    """A row of an ended season's ranking. An erased player's keeps its score and rank, and nothing else."""

    season = models.ForeignKey(Season, cascade_unread, related_name="+", db_index=False)
    teams = models.CharField(max_length=40, blank=True)  # The attribute, in a ranking of teams.
    position = models.PositiveIntegerField()  # From 0.
    rank = models.PositiveIntegerField()
    ahead = models.PositiveIntegerField()
    player = models.CharField(max_length=100, blank=True, db_index=True)
    name = models.CharField(max_length=100, blank=True)
    term = models.TextField(blank=True)
    value = models.BigIntegerField()
    second_value = models.BigIntegerField(default=0)
    details = models.JSONField(default=dict)
    attributes = models.JSONField(default=dict)
    reward = models.CharField(max_length=100, blank=True)
    tier = models.CharField(max_length=100, blank=True)
    league = models.PositiveIntegerField(null=True)
    league_rank = models.PositiveIntegerField(null=True)
    next_tier = models.CharField(max_length=100, blank=True)

    class Meta:
        default_permissions = []
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["season", "teams", "position"], name="leaderboard_final_position")
        ]
        indexes = [
            models.Index(fields=["season", "teams", "value", "position"], name="leaderboard_final_value"),
            models.Index(fields=["season", "tier", "league"], name="leaderboard_final_league"),
        ]

    def __str__(self) -> str:
        return f"{self.rank}. {self.name}"

    def as_dict(self, rules: Rules) -> dict[str, Any]:
        scores = {"score": rules.scale.score(self.value), "second": rules.second_score(self.second_value)}
        rest = ("details", "reward", "tier", "league", "league_rank", "next_tier")
        return {"rank": self.rank, "player": self.player, "name": self.name, **scores} | {
            one: getattr(self, one) for one in rest
        }
