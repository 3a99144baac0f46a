"""Between users' ids and the dense numbers that bitmaps use."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from django.contrib.auth import get_user_model
from more_itertools import chunked

from tallyboard import accounts
from tallyboard.errors import InvalidInput
from tallyboard.redis.connection import STEP, get_redis
from visits.counters.bitmaps import bits_of
from visits.counters.sites import Site
from visits.values import user_text

IDS_A_PAGE = STEP

_PAGE_BYTES = 1024
_BITS_OF_BYTE = [tuple(bit for bit in range(8) if byte & 0x80 >> bit) for byte in range(256)]


@dataclass(frozen=True)
class Member:
    id: str
    account: Any = None  # None if no account has this id. Synthetic users never have one.

    @property
    def username(self) -> str:
        return self.account.get_username() if self.account else ""


@dataclass(frozen=True)
class UserSet:
    """Users as they were at one moment, at a bit each. Ids are fetched in pages, by order of arrival."""

    site: Site
    bitmap: bytes = field(repr=False)

    def __len__(self) -> int:
        return sum(int.from_bytes(page).bit_count() for _, page in self._pages())

    def __iter__(self) -> Iterator[str]:
        return ids_of(self.site, self.numbers())

    def __getitem__(self, page: slice) -> list[str]:
        start, stop, _ = page.indices(len(self))
        return list(ids_of(self.site, islice(self.numbers(skip=start), max(0, stop - start))))

    def page(self, cursor: int, size: int) -> tuple[list[str], int | None]:
        """Ids and the next cursor, or None at the end. A cursor stays right while users join and leave."""
        numbers = list(islice((one for one in self.numbers(cursor // 8) if one >= cursor), size + 1))
        return list(ids_of(self.site, numbers[:size])), numbers[size] if numbers[size:] else None

    def numbers(self, first_byte: int = 0, skip: int = 0) -> Iterator[int]:
        for start, page in self._pages(first_byte):
            if skip >= (size := int.from_bytes(page).bit_count()):
                skip -= size
                continue
            found = [
                8 * at + bit for at, byte in enumerate(page, start) if byte for bit in _BITS_OF_BYTE[byte]
            ]
            yield from found[skip:]
            skip = 0

    def _pages(self, first_byte: int = 0) -> Iterator[tuple[int, bytes]]:
        starts = range(first_byte, len(self.bitmap), _PAGE_BYTES)
        return ((start, self.bitmap[start : start + _PAGE_BYTES]) for start in starts)


def number_of(site: Site, user_id: object) -> int | None:
    """None for someone whom the site does not know."""
    try:
        return next(numbers_of(site, [user_text(user_id)]), None)
    except InvalidInput:
        return None


def find_user(site: Site, text: str) -> str | None:
    """The id of a known user, given that id, their username or their address."""
    for candidate in (text, text.strip()):
        if number_of(site, candidate) is not None:
            return candidate
    named = [] if site.is_synthetic else accounts.ids_by_name([text.strip()]).get(text.strip(), [])
    return next((user_id for user_id in named if number_of(site, user_id) is not None), None)


def numbers_of(site: Site, user_ids: Iterable[str]) -> Iterator[int]:
    for page in chunked(user_ids, STEP):
        yield from (int(found) for found in get_redis().hmget(site.keys.user_numbers, page) if found)


def numbering_keys(site: Site) -> list[str]:
    """What `user_number` in user_numbers.lua takes before the id."""
    return [site.keys.user_numbers, site.keys.user_ids, site.keys.known_users, site.keys.meta]


def ids_of(site: Site, numbers: Iterable[int]) -> Iterator[str]:
    """In the same order, fetched in pages."""
    for page in chunked(numbers, STEP):
        yield from (found.decode() for found in get_redis().hmget(site.keys.user_ids, page) if found)


def with_accounts(site: Site, user_ids: Iterable[str]) -> Iterator[Member]:
    """One SQL query for each page of ids."""
    for page in chunked(user_ids, STEP):
        keys = (
            [] if site.is_synthetic else [key for key in map(accounts.primary_key, page) if key is not None]
        )
        found = {str(user.pk): user for user in get_user_model()._default_manager.filter(pk__in=keys)}
        yield from (Member(user_id, found.get(user_id)) for user_id in page)


def numbers_by_id(site: Site, user_ids: Sequence[str]) -> dict[str, int]:
    """For one page of ids. Strangers are left out."""
    found = zip(user_ids, get_redis().hmget(site.keys.user_numbers, user_ids), strict=True)
    return {user_id: int(number) for user_id, number in found if number}


def ids_by_number(site: Site, numbers: Iterable[int]) -> dict[int, str]:
    """For one page of numbers. Those of erased users are left out."""
    asked = list(numbers)
    found = zip(asked, get_redis().hmget(site.keys.user_ids, asked) if asked else (), strict=True)
    return {number: user_id.decode() for number, user_id in found if user_id}


def bitmap_of(site: Site, user_ids: Iterable[str]) -> bytes:
    """Return the bitmap of those of these users whom the site knows."""
    return bits_of(numbers_of(site, user_ids))


def count_known(site: Site) -> int:
    return get_redis().hlen(site.keys.user_numbers)
