from django.db import models


class ArchivedPart(models.Model):
    """A piece of a day as format 2 stored it. Only an upgrade reads it, and then deletes it."""

    site = models.CharField(max_length=100)
    day = models.DateField()
    name = models.CharField(max_length=100)
    version = models.CharField(max_length=32)
    size = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        default_permissions = []
        constraints = [models.UniqueConstraint(fields=["site", "version"], name="visits_part_version")]
        indexes = [models.Index(fields=["site", "day"], name="visits_part_day")]

    def __str__(self) -> str:
        return f"{self.name} of {self.site} on {self.day}"
