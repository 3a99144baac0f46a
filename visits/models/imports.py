"""History from another tool. Its days have totals and lists, but no visits of their own."""

from django.db import models
from django.utils import timezone

from tallyboard.datetimes import AwareDateTimeField


class Import(models.Model):
    site = models.CharField(max_length=100)
    source = models.CharField(max_length=40)
    file_name = models.CharField("file", max_length=255)
    made_at = AwareDateTimeField("imported", default=timezone.now)
    made_by = models.CharField("by", max_length=254, blank=True)

    class Meta:
        default_permissions = ["add", "view", "delete"]
        ordering = ["-made_at"]

    def __str__(self) -> str:
        return f"{self.file_name} in {self.site}"


class ImportedDay(models.Model):
    origin = models.ForeignKey(Import, models.CASCADE, related_name="days")
    site = models.CharField(max_length=100)
    day = models.DateField()
    visitors = models.PositiveBigIntegerField()
    visits = models.PositiveBigIntegerField()
    pageviews = models.PositiveBigIntegerField()
    bounces = models.PositiveBigIntegerField()
    seconds = models.PositiveBigIntegerField()

    class Meta:
        default_permissions = []
        constraints = [models.UniqueConstraint(fields=["site", "day"], name="visits_imported_day")]

    def __str__(self) -> str:
        return f"{self.day} of {self.site}"


class ImportedList(models.Model):
    origin = models.ForeignKey(Import, models.CASCADE, related_name="lists")
    site = models.CharField(max_length=100)
    dimension = models.CharField(max_length=40)
    day = models.DateField()
    data = models.BinaryField()

    class Meta:
        default_permissions = []
        constraints = [
            models.UniqueConstraint(fields=["site", "dimension", "day"], name="visits_imported_list")
        ]

    def __str__(self) -> str:
        return f"{self.dimension} of {self.site} on {self.day}"
