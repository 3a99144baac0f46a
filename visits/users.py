"""Between users' ids and the dense numbers that bitmaps use."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError

from tallyboard.connection import get_redis
from visits.sites import Site

# Its users are synthetic, so their ids must not be looked up among the real accounts.
DEMO_SITE = "demo"

_STEP = 1000


@dataclass(frozen=True)
class Member:
    id: str
    account: Any = None  # None if no account has this id.


def ids_of(site: Site, numbers: Iterable[int]) -> Iterator[str]:
    """In the same order, fetched in pages."""
    remaining = iter(numbers)
    while page := list(islice(remaining, _STEP)):
        yield from (found.decode() for found in get_redis().hmget(site.keys.user_ids, page) if found)


def with_accounts(site: Site, user_ids: Iterable[str]) -> Iterator[Member]:
    """One SQL query for each page of ids."""
    remaining = iter(user_ids)
    while page := list(islice(remaining, _STEP)):
        keys = [] if site.name == DEMO_SITE else [key for key in map(_primary_key, page) if key is not None]
        accounts = {str(user.pk): user for user in get_user_model()._default_manager.filter(pk__in=keys)}
        yield from (Member(user_id, accounts.get(user_id)) for user_id in page)


def _primary_key(user_id: str) -> Any:
    try:
        key = get_user_model()._meta.pk.to_python(user_id)
    except ValidationError:
        return None
    return None if isinstance(key, int) and abs(key) >= 2**63 else key
