"""The rules that most boards leave alone."""

from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from leaderboard.rewards import validate_rewards
from leaderboard.scores import MAX_DECIMALS
from tallyboard.datetimes import AwareDateTimeField
from tallyboard.periods import EARLIEST_DAY, LATEST_DAY

MAX_TIERS = 20
REWARDS_HELP = "One on each line, the best first, with its last rank or its share: “Gold: 3”, “Silver: 10%”."


def _count(label: str, default: int, least: int, most: int, help_text: str = "") -> Any:
    limits = [MinValueValidator(least), MaxValueValidator(most)]
    return models.PositiveSmallIntegerField(
        label, default=default, blank=True, validators=limits, help_text=help_text
    )


def _choice(label: str, choices: dict[str, str], help_text: str = "") -> Any:
    default = next(iter(choices))
    return models.CharField(
        label, max_length=20, choices=choices, default=default, blank=True, help_text=help_text
    )


class BoardOptions(models.Model):
    second_order: str = _choice(
        "second score",
        {"": "None", "high": "Highest wins", "low": "Lowest wins"},
        "Breaks ties. Every submit must then bring one.",
    )
    second_decimals: int = _count("its decimal places", 0, 0, MAX_DECIMALS)
    second_display: str = _choice("shown as", {"points": "Points", "time": "A time, given in seconds"})
    second_name = models.CharField("its name", max_length=30, blank=True, help_text="Such as Moves.")

    season_every: int = _count(
        "a new season every", 0, 0, 400, "0 makes none. Single ones are added under Seasons."
    )
    season_unit: str = _choice("counted in", {"week": "weeks", "day": "days", "month": "months"})
    season_start = AwareDateTimeField("starting from", null=True, blank=True)
    season_rewards = models.TextField(
        "rewards", blank=True, validators=[validate_rewards], help_text=REWARDS_HELP
    )

    league_tiers = models.TextField(
        "tiers", blank=True, help_text="One on each line, the lowest first. With none, there are no leagues."
    )
    league_size: int = _count("players in a league", 30, 2, 200)
    league_promote: int = _count("promoted from each", 5, 0, 200)
    league_relegate: int = _count("relegated from each", 5, 0, 200)

    # By attribute: `best`, and an `id` that is new whenever the ranking must be built anew.
    team_rules = models.JSONField(default=dict, blank=True, editable=False)

    self_submit = models.BooleanField(
        "players may submit",
        default=False,
        help_text="For themselves, signed in or with a token. They can then send any score in the range.",
    )
    self_submits_per_minute: int = _count("submits a minute", 10, 1, 600, "For each player.")
    review_past = models.DecimalField(
        "review scores better than",
        max_digits=22,
        decimal_places=MAX_DECIMALS,
        null=True,
        blank=True,
        help_text="A player's own submit past this waits for a moderator.",
    )

    class Meta:
        abstract = True

    @property
    def tiers(self) -> list[str]:
        return [line.strip() for line in self.league_tiers.splitlines() if line.strip()]

    def clean_options(self) -> None:
        for field in BoardOptions._meta.fields:
            if not field.null and getattr(self, field.name) in (None, ""):
                setattr(self, field.name, field.get_default())
        start, tiers = self.season_start, self.tiers
        if self.season_every and not (start and EARLIEST_DAY.year <= start.year <= LATEST_DAY.year):
            years = f"{EARLIEST_DAY.year} to {LATEST_DAY.year}"
            raise ValidationError({"season_start": f"Say when the first season starts, within {years}."})
        if len(tiers) > MAX_TIERS or len(set(tiers)) < len(tiers) or any(len(tier) > 100 for tier in tiers):
            message = f"List up to {MAX_TIERS} tiers, each once, with names of up to 100 characters."
            raise ValidationError({"league_tiers": message})
        if tiers and self.league_promote + self.league_relegate > self.league_size:
            raise ValidationError({"league_size": "A league must hold all who are promoted and relegated."})
