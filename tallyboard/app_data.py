"""How the apps take part in the storage, health and personal data pages, and in backups."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from django.apps import AppConfig
from django.db.models import Model


class Usage(NamedTuple):
    owner: str  # Such as "Site shop".
    kind: str
    size: int  # In bytes.
    size_as_sets: int | None = None  # For bitmaps and HyperLogLogs.


class Finding(NamedTuple):
    section: str
    name: str
    value: str
    warning: str = ""  # What is wrong, and what to do.


class Role(NamedTuple):
    """A ready-made group."""

    name: str
    description: str
    permissions: list[str]


class Level(NamedTuple):
    """What a grant of one site or board may hold."""

    kind: Literal["site", "board"]
    name: str  # It is stored, so it never changes.
    description: str
    permissions: list[str]


class Sample(NamedTuple):
    """A metric's value. A name that ends in `_total` is a counter's."""

    name: str
    meaning: str
    value: float
    labels: Mapping[str, str] = {}


class Person(NamedTuple):
    kind: Literal["user", "player"]
    id: str


@dataclass(frozen=True, order=True)
class KeyGroup:
    """Keys with one hash tag that must agree, so a backup copies them at one instant."""

    stage: int  # Groups are copied in order of this, after all other keys.
    name: str
    list_keys: Callable[[], Sequence[str]] = field(compare=False)
    is_repaired: bool = False  # After a restore, so it does no harm if it is too large to copy at once.


class AppData:
    """An app overrides what applies to it, and calls `register` when it is ready."""

    def __init__(self, app: AppConfig) -> None:
        self.name = app.label
        self._app = app

    def memory(self) -> Iterable[Usage]:
        return ()

    def health(self) -> Iterable[Finding]:
        """What needs no Redis comes first, because it is shown even if the rest fails."""
        return ()

    def metrics(self) -> Iterable[Sample]:
        return ()

    def trouble(self) -> str:
        """What goes wrong on this host although Redis takes writes, if anything. Anyone may read it."""
        return ""

    def is_losing_data(self) -> bool:
        """Whether this host would do better without traffic."""
        return False

    def roles(self) -> Iterable[Role]:
        return ()

    def levels(self) -> Iterable[Level]:
        return ()

    def permissions(self, codenames: str) -> list[str]:
        return [f"{self.name}.{codename}" for codename in codenames.split()]

    def flush(self) -> None:
        """Write what this process still holds."""

    def keep_house(self, is_asked_for: bool) -> Iterable[str]:
        """Do what is due, for the `housekeeping` command or its worker, and say what was done."""
        return ()

    def places(self) -> Iterable[str]:
        """Such as "site:shop" and "board:arcade"."""
        return ()

    def export(self, person: Person) -> dict[str, dict[str, Any]]:
        """Plain JSON values for each place that knows the person."""
        return {}

    def erase(self, person: Person, leave_out: Container[str]) -> list[str]:
        """Returns the places that knew the person."""
        return []

    def models(self) -> Iterable[type[Model]]:
        """Those whose rows a backup holds."""
        return [model for model in self._app.get_models() if model._meta.managed]

    def models_behind_keys(self) -> Iterable[type[Model]]:
        """Those of `models` whose rows mean something only beside the keys that name them."""
        return ()

    def rows_behind_keys(self, warn: Callable[[str], None]) -> Iterable[Model]:
        """Return the rows of those models. A backup asks first, and reads them after the keys."""
        return ()

    def leaves_out(self, key: str) -> bool:
        """Whether a backup does without this key."""
        return False

    def group_of(self, key: str) -> KeyGroup | None:
        return None

    def before_backup(self) -> None:
        """Finish work that must not go on while a backup is made."""

    def backup_notes(self) -> dict[str, str]:
        return {}

    def after_restore(self, notes: dict[str, str]) -> Iterable[str]:
        """Repair what needs it, and return anything that the operator should know."""
        return ()


_registered: dict[str, AppData] = {}


def register(app: AppData) -> None:
    _registered[app.name] = app


def registered_apps() -> list[AppData]:
    return list(_registered.values())


def places() -> list[str]:
    return [place for app in registered_apps() for place in app.places()]
