"""What segments and campaigns have in common: a name within a site, and an index of those names."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, Self

from tallyboard.did_you_mean import no_such
from tallyboard.errors import NotFound
from tallyboard.redis.connection import get_redis
from tallyboard.redis.scripts import Script
from visits.counters.keys import SITES
from visits.counters.sites import Site
from visits.values import valid_name

_delete = Script("visits/counters/lua/delete_list.lua")


@dataclass(frozen=True)
class UserList(ABC):
    """Making one does no I/O, and using one needs no SQL. Its first write creates it."""

    name: str
    site: str | None = field(default=None, kw_only=True)

    noun: ClassVar[str]

    def __post_init__(self) -> None:
        valid_name(self.name, f"A {self.noun}'s name")

    @classmethod
    def all(cls, site: str | None = None) -> list[Self]:
        names = get_redis().smembers(cls._index(Site.open(site)))
        return [cls(name.decode(), site=site) for name in sorted(names)]

    @classmethod
    def existing(cls, name: str, *, site: str | None = None) -> Self:
        """For a name that someone typed."""
        if (found := cls(name, site=site)).exists():
            return found
        raise NotFound(no_such(cls.noun, name, (one.name for one in cls.all(site))))

    def exists(self) -> bool:
        return bool(get_redis().sismember(self._index(Site.open(self.site)), self.name))

    def create(self) -> Self:
        """List it while it is still empty. Harmless if it exists."""
        site = Site.open(self.site)
        get_redis().sadd(SITES, site.name)
        get_redis().sadd(self._index(site), self.name)
        return self

    def delete(self) -> None:
        site = Site.open(self.site)
        _delete([self._index(site), *self.keys(site)], [self.name])

    @abstractmethod
    def keys(self, site: Site) -> tuple[str, ...]: ...

    @staticmethod
    @abstractmethod
    def _index(site: Site) -> str: ...
