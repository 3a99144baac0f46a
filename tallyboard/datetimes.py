"""Times that know their zone, even in a project with `USE_TZ = False`, where Django's do not."""

from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone


def now() -> datetime:
    return _aware(timezone.now())


class AwareDateTimeField(models.DateTimeField):
    """Aware in Python. In SQL it is stored as the project's other times are."""

    def from_db_value(self, value: datetime | None, *_: object) -> datetime | None:
        return value and _aware(value)

    def to_python(self, value: Any) -> datetime | None:
        moment = super().to_python(value)
        return moment and _aware(moment)

    def get_default(self) -> datetime | None:
        return self.to_python(super().get_default())

    def get_prep_value(self, value: Any) -> datetime | None:
        moment = super().get_prep_value(value)
        return moment.astimezone().replace(tzinfo=None) if moment and not settings.USE_TZ else moment

    def deconstruct(self) -> Any:
        """The column is an ordinary one, so migrations need not know of this class."""
        name, _, arguments, options = super().deconstruct()
        return name, "django.db.models.DateTimeField", arguments, options


def _aware(moment: datetime) -> datetime:
    # Django sets the process's own zone to TIME_ZONE.
    return moment.astimezone() if timezone.is_naive(moment) else moment
