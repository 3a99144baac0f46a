from decimal import Decimal

from django.db import models
from django.utils import timezone

from leaderboard.models.board import Board
from tallyboard.datetimes import AwareDateTimeField


class HeldScore(models.Model):
    """A player's own submit that waits for review. It is in no ranking yet."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="held_scores")
    player = models.CharField(max_length=100, db_index=True)
    name = models.CharField(max_length=100, blank=True)
    # As text, because not every database keeps decimals exactly.
    score = models.CharField(max_length=40)
    second = models.CharField("second score", max_length=40, blank=True)
    details = models.JSONField(default=dict)
    idempotency_key = models.CharField(max_length=100)
    when = AwareDateTimeField("submitted", default=timezone.now)

    class Meta:
        default_permissions = []
        ordering = ["when", "pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["board", "player", "idempotency_key"], name="leaderboard_held_once"
            )
        ]

    def __str__(self) -> str:
        return f"A score on {self.board}"

    @property
    def exact_score(self) -> Decimal:
        return Decimal(self.score)

    @property
    def exact_second(self) -> Decimal | None:
        return Decimal(self.second) if self.second else None
