from django.db import models
from django.utils import timezone

from tallyboard.datetimes import AwareDateTimeField
from visits.limits import LONGEST_NOTE
from visits.models.traffic import default_site, validate_site


class Note(models.Model):
    """Why the figures moved: a deploy, a launch, an outage."""

    site = models.CharField(max_length=100, default=default_site, validators=[validate_site])
    when = AwareDateTimeField(default=timezone.now)
    text = models.CharField(max_length=LONGEST_NOTE)
    author = models.CharField(max_length=254, blank=True, editable=False)

    class Meta:
        ordering = ["when", "pk"]
        indexes = [models.Index(fields=["site", "when"], name="visits_note_when")]

    def __str__(self) -> str:
        return self.text
