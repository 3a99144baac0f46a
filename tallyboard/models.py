import secrets
import uuid
from hashlib import sha256
from typing import Any, Self

from django.db import models
from django.utils import timezone

from tallyboard.datetimes import AwareDateTimeField


class Credential(models.Model):
    """A revocable secret of which only a hash is stored."""

    name = models.CharField(max_length=100, help_text="Who or what uses it.")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = AwareDateTimeField(auto_now_add=True)
    revoked_at = AwareDateTimeField(null=True, editable=False)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name

    def issue(self) -> str:
        """Save with a new secret, and return it. It cannot be read again."""
        secret = f"tb_{secrets.token_urlsafe(32)}"
        self.digest = _digest(secret)
        self.save()
        return secret

    @classmethod
    def find(cls, secret: str) -> Self | None:
        return cls._default_manager.filter(digest=_digest(secret), revoked_at=None).first()


class Scope(models.TextChoices):
    TRAFFIC = "traffic", "Read a site's totals"
    USERS = "users", "Read a site's totals and its users"
    USERS_WRITE = "users_write", "Read a site's users, and write its segments and campaigns"
    NOTES = "notes", "Add notes to a site's chart, and read nothing"
    BOARD_READ = "board_read", "Read a board"
    BOARD_WRITE = "board_write", "Read and write a board"


_INCLUDED: dict[str, list[str]] = {
    Scope.USERS: [Scope.TRAFFIC],
    Scope.USERS_WRITE: [Scope.USERS, Scope.TRAFFIC],
    Scope.BOARD_WRITE: [Scope.BOARD_READ],
}


class ApiToken(Credential):
    scope = models.CharField(max_length=20, choices=Scope)
    target = models.CharField("site or board", max_length=100, help_text="A site's name or a board's slug.")

    class Meta:
        verbose_name = "API token"

    def allows(self, scope: str, target: str) -> bool:
        return target == self.target and scope in (self.scope, *_INCLUDED.get(self.scope, []))


class Grant(models.Model):
    """See `tallyboard.grants`. It has no foreign keys, since accounts may be in another database."""

    holder_kind = models.CharField(max_length=5, choices={"user": "User", "group": "Group"})
    holder = models.CharField(max_length=255)  # Its primary key.
    place = models.CharField("site or board", max_length=110)  # Such as "site:shop" or "board:arcade".
    level = models.CharField(max_length=30)

    class Meta:
        verbose_name, verbose_name_plural = "grant", "grants of a site or board"
        ordering = ["place", "pk"]
        constraints = [
            models.UniqueConstraint(fields=["holder_kind", "holder", "place"], name="tallyboard_grant_once")
        ]

    def __str__(self) -> str:
        return f"{self.level.capitalize()} of {self.place.partition(':')[2]}"


class Erasure(models.Model):
    """That someone was erased. A restore never deletes it, and repeats it if the backup is older."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    kind = models.CharField(max_length=10, choices={"user": "User", "player": "Player"})
    person = models.CharField("id", max_length=255)
    left_out = models.JSONField(default=list)
    asked_by = models.CharField(max_length=254, blank=True)
    asked_at = AwareDateTimeField(default=timezone.now)
    finished_at = AwareDateTimeField(null=True)
    places = models.JSONField("erased from", default=list)

    class Meta:
        default_permissions = ["view"]
        ordering = ["-asked_at"]

    def __str__(self) -> str:
        return f"{self.kind.capitalize()} {self.person}"


class RedisMark(models.Model):
    """See `tallyboard.vanishing`."""

    mark = models.CharField(max_length=32, unique=True)
    missed_at = AwareDateTimeField(null=True)

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return self.mark


class SentForm(models.Model):
    """See `tallyboard.web.once`."""

    digest = models.CharField(max_length=64, unique=True)
    sent_at = AwareDateTimeField(default=timezone.now, db_index=True)
    page = models.TextField(blank=True)  # Where its answer led. Empty while it is under way.
    outcome = models.TextField(blank=True)

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return self.digest


class _NoRows(models.Manager):
    def get_queryset(self) -> Any:
        return super().get_queryset().none()


class Tableless(models.Model):
    """For an unmanaged model that gives data in Redis a place in admin, and holds its permissions.

    It has no rows, so that what queries every model, such as dumpdata, does not look for its table.
    """

    objects = _NoRows()

    class Meta:
        abstract = True
        base_manager_name = "objects"

    def __str__(self) -> str:
        return str(self._meta.verbose_name)


class Storage(Tableless):
    class Meta:
        managed = False
        default_permissions = ["view"]
        verbose_name_plural = "storage"


class Health(Tableless):
    class Meta:
        managed = False
        default_permissions = ["view", "change"]
        verbose_name_plural = "health"


class ReadyMadeGroup(Tableless):
    class Meta:
        managed = False
        default_permissions = []
        verbose_name = "ready-made group"


class PersonalData(Tableless):
    class Meta:
        managed = False
        default_permissions = ["export", "erase"]
        verbose_name_plural = "personal data"


def _digest(secret: str) -> str:
    # The secret has 256 random bits, so a fast hash is enough.
    return sha256(secret.encode(errors="replace")).hexdigest()
