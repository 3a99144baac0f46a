"""Where a site's history lies. Only `visits.history` reads and writes these."""

from django.db import models

from tallyboard.datetimes import AwareDateTimeField


class HistoryHead(models.Model):
    """A site has one. Every change to its history updates this row first, so that changes take turns."""

    site = models.CharField(max_length=100, unique=True)
    identity = models.CharField(max_length=32)  # Redis notes it too, to know which database it saves to.
    version = models.CharField(max_length=32)  # New at any change.
    parts_version = models.CharField(max_length=32)  # New at any change but one that adds to the inbox.
    tombstones = models.JSONField(default=dict)  # By the digest of an erased id, the mark that replaces it.

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return f"The history of {self.site}"


class SavedBatches(models.Model):
    """The numbers of one writer's batches that have reached the inbox, so that none does so twice."""

    site = models.CharField(max_length=100)
    writer = models.CharField(max_length=100)
    numbers = models.BinaryField()  # A Roaring bitmap.
    saved_at = AwareDateTimeField()

    class Meta:
        default_permissions = []
        constraints = [models.UniqueConstraint(fields=["site", "writer"], name="visits_saved_batches")]

    def __str__(self) -> str:
        return f"The batches of {self.writer}"


class InboxRow(models.Model):
    """Some entries of the journal, as they were, until they are sealed into a part."""

    site = models.CharField(max_length=100, db_index=True)
    first_day = models.DateField()
    last_day = models.DateField()
    size = models.PositiveBigIntegerField()  # Before they were packed.
    data = models.BinaryField()

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return f"Hits of {self.site} from {self.first_day}"


class HistoryPart(models.Model):
    """Some visits with their hits, and some events and requests, as a Parquet file for each table."""

    site = models.CharField(max_length=100)
    name = models.CharField(max_length=16, unique=True)
    first_day = models.DateField()
    last_day = models.DateField()
    last_time = models.BigIntegerField()  # In Unix milliseconds. No hit is later.
    joins = models.PositiveSmallIntegerField()  # How often joining has rewritten its rows.
    files = models.JSONField()  # By table, the file's columns, rows, size and digest.
    replaced = models.BinaryField()  # A Roaring bitmap of its visits that a later part has taken over.
    unused_since = AwareDateTimeField(null=True)  # Set while it is being written, and once it is retired.

    class Meta:
        default_permissions = []
        indexes = [models.Index(fields=["site", "last_day"], name="visits_history_part_day")]

    def __str__(self) -> str:
        return f"Part {self.name} of {self.site}"


class HistoryPiece(models.Model):
    """Up to a megabyte of a file. A file is its pieces in the order of their positions."""

    site = models.CharField(max_length=100)
    part = models.CharField(max_length=16)
    table = models.CharField(max_length=20)
    position = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        default_permissions = []
        constraints = [
            models.UniqueConstraint(fields=["part", "table", "position"], name="visits_history_piece")
        ]

    def __str__(self) -> str:
        return f"Piece {self.position} of the {self.table} of {self.part}"


class HistoryDay(models.Model):
    """What a day's parts add up to. Its totals stay when its rows are pruned."""

    site = models.CharField(max_length=100)
    day = models.DateField()
    summary = models.TextField()  # JSON.
    pruned = models.CharField(max_length=100, blank=True)  # The kinds of data, with spaces between.
    awaits_pruning = models.BooleanField(default=False)  # Whether some of that data may still be there.
    is_upgraded = models.BooleanField(default=False)  # Whether it has what an earlier format stored of it.

    class Meta:
        default_permissions = []
        constraints = [models.UniqueConstraint(fields=["site", "day"], name="visits_history_day")]

    def __str__(self) -> str:
        return f"{self.day} of {self.site}"
