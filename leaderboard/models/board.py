import re
from functools import partial
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator
from django.db import models, transaction

from leaderboard.models.options import BoardOptions
from leaderboard.players import clean_text
from leaderboard.rules import layout_of
from leaderboard.scores import MAX_DECIMALS
from leaderboard.store import whole_board
from leaderboard.upgrades import boards as upgrades
from tallyboard import datetimes
from tallyboard.conf import get_config
from tallyboard.databases import after_commit, atomic, database_of
from tallyboard.errors import InvalidInput, NotFound
from tallyboard.models import ApiToken, Grant, Scope
from tallyboard.mounts import reverse_ours

if TYPE_CHECKING:
    from leaderboard.models.seasons import Season

_SLUG = re.compile(r"[-\w]+", re.ASCII)
_SCHEDULE = ("season_every", "season_unit", "season_start", "season_rewards")


def default_time_zone() -> str:
    return get_config().time_zone.key


def validate_time_zone(name: str) -> None:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValidationError("Use the name of a time zone, such as Europe/Stockholm or UTC.") from None


class Board(BoardOptions):
    """A board's rules. Its players and scores are in Redis: see `leaderboard.ranking.Leaderboard`."""

    class Order(models.TextChoices):
        HIGH = "high", "Highest wins"
        LOW = "low", "Lowest wins"

    class Operator(models.TextChoices):
        BEST = "best", "Best score counts"
        LATEST = "latest", "Latest score counts"
        SUM = "sum", "Scores add up"

    class Ties(models.TextChoices):
        COMPETITION = "competition", "Shared rank, then a gap (1, 2, 2, 4)"
        DENSE = "dense", "Shared rank, no gap (1, 2, 2, 3)"
        FIRST = "first", "First to reach the score (1, 2, 3, 4)"

    class Display(models.TextChoices):
        POINTS = "points", "Points"
        TIME = "time", "A time, given in seconds"

    name = models.CharField(max_length=100)
    slug = models.SlugField(unique=True, help_text="Names the board in URLs and code. It cannot be changed.")
    description = models.CharField(max_length=300, blank=True)
    public = models.BooleanField(
        default=False, help_text="Anyone may see its players' ids, names, attributes and scores."
    )
    players_are_users = models.BooleanField(
        default=False, help_text="Each player's id is the primary key of a user of this site."
    )

    order = models.CharField(max_length=20, choices=Order, default=Order.HIGH)
    operator = models.CharField("repeated scores", max_length=20, choices=Operator, default=Operator.BEST)
    ties = models.CharField(max_length=20, choices=Ties, default=Ties.COMPETITION)
    decimals = models.PositiveSmallIntegerField(
        "decimal places", default=0, validators=[MaxValueValidator(MAX_DECIMALS)]
    )
    display = models.CharField("shown as", max_length=20, choices=Display, default=Display.POINTS)
    min_score = models.DecimalField(
        "lowest score", max_digits=22, decimal_places=MAX_DECIMALS, null=True, blank=True
    )
    max_score = models.DecimalField(
        "highest score",
        max_digits=22,
        decimal_places=MAX_DECIMALS,
        null=True,
        blank=True,
        help_text="The range applies to each new submit, not to a total.",
    )

    time_zone = models.CharField(max_length=64, default=default_time_zone, validators=[validate_time_zone])
    monthly = models.BooleanField(default=True)
    weekly = models.BooleanField(default=True)
    daily = models.BooleanField(default=True)
    keep_days = models.PositiveSmallIntegerField(
        "days to keep past periods",
        default=90,
        validators=[MaxValueValidator(400)],
        help_text="Counted from a period's end. Lowering it deletes older periods.",
    )
    rolling_days = models.PositiveSmallIntegerField(
        default=0,
        validators=[MaxValueValidator(90)],
        help_text="Also rank the last so many days, today included. 0 turns that off.",
    )
    history_length = models.PositiveSmallIntegerField(
        default=50,
        validators=[MaxValueValidator(1000)],
        help_text="How many of each player's submits to keep. 0 keeps no new ones.",
    )

    class Meta:
        ordering = ["name", "slug"]
        permissions = [
            ("change_players", "Can add, edit and import players"),
            ("ban_players", "Can ban and unban players"),
            ("remove_players", "Can remove players"),
            ("clear_board", "Can remove all of a board's players at once"),
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        database = kwargs.get("using") or database_of(Board)
        with transaction.atomic(database):
            self._check_stored_scores()
            schedule = {name: getattr(self, name) for name in _SCHEDULE}
            if self.pk and not self._current().filter(pk=self.pk, **schedule).exists():
                self._seasons().filter(number__isnull=False, start__gt=datetimes.now()).delete()
            super().save(*args, **kwargs)
            self.retract_rules()

    def get_absolute_url(self) -> str:
        return reverse_ours("leaderboard:board", args=[self.slug])

    def delete(self, *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        """Revoke its tokens, which would fit a new board with this slug. Its scores go after the commit."""
        whole_board.mark_deleted(self.slug)
        with atomic(Board, ApiToken, Grant):
            Grant.objects.filter(place=f"board:{self.slug}").delete()
            self.live_tokens().update(revoked_at=datetimes.now())
            deleted = super().delete(*args, **kwargs)
        database = kwargs.get("using") or database_of(Board)
        after_commit(partial(self._clear_unless_made_again, self.slug), database)
        return deleted

    def retract_rules(self) -> None:
        """Makes every process read the rules and the seasons again."""
        whole_board.retract_rules(self.slug)
        # Until the commit, another process can still read the old row and publish that.
        transaction.on_commit(partial(whole_board.retract_rules, self.slug), database_of(Board))

    def unfinished_seasons(self) -> list["Season"]:
        return list(self._seasons().filter(announced_at=None).order_by("start", "pk")) if self.pk else []

    def season_named(self, name: str) -> "Season | None":
        try:
            return self._seasons().filter(name=clean_text(name, "A season's name")).first()
        except InvalidInput:
            return None

    def live_tokens(self) -> models.QuerySet[ApiToken]:
        scopes = [Scope.BOARD_READ, Scope.BOARD_WRITE]
        return ApiToken.objects.filter(target=self.slug, scope__in=scopes, revoked_at=None)

    def clean(self) -> None:
        if self.min_score is not None and self.max_score is not None and self.min_score > self.max_score:
            raise ValidationError({"max_score": "The highest score is below the lowest."})
        self.clean_options()
        self._check_stored_scores()

    @classmethod
    def named(cls, slug: str) -> "Board":
        is_slug = isinstance(slug, str) and _SLUG.fullmatch(slug)
        board = cls._current().filter(slug=slug).first() if is_slug else None
        if board is None:
            raise NotFound(f"There is no board {slug!r:.62}.")
        return board

    @classmethod
    def _current(cls) -> models.QuerySet["Board"]:
        """Not from a replica: rules that lag would be published as the current ones."""
        return cls.objects.using(database_of(cls))

    @classmethod
    def _clear_unless_made_again(cls, slug: str) -> None:
        if not cls._current().filter(slug=slug).exists():
            upgrades.clear(slug)

    def _seasons(self) -> models.QuerySet["Season"]:
        return self.seasons.using(database_of(Board))

    def _check_stored_scores(self) -> None:
        if self.pk and self._current().filter(pk=self.pk).exclude(slug=self.slug).exists():
            raise ValidationError("A board's slug cannot be changed.")
        if not _SLUG.fullmatch(self.slug):
            return
        if not self._current().filter(slug=self.slug).exists() and whole_board.is_marked_deleted(self.slug):
            upgrades.clear(self.slug)  # A new board must not inherit a deleted one's scores.
        layout, cure = whole_board.layout(self.slug), "Clear the board first, or make a new one."
        if not layout and self.pk and self._seasons().filter(frozen_at__isnull=False).exists():
            layout, cure = (
                layout_of(self._current().get(pk=self.pk)),
                "Delete its ended seasons, or make a new board.",
            )
        conflicts = {
            rule: f"The stored scores depend on {'none' if value == '' else value!r}. {cure}"
            for rule, value in ({"second_order": "", **layout} if layout else {}).items()
            if getattr(self, rule) != value
        }
        if conflicts:
            raise ValidationError(conflicts)
