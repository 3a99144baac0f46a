"""How a few audiences overlap."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from visits.audiences.audience import Audience

# For each audience in turn, whether the region lies inside it.
Region = tuple[bool, ...]


def regions(audiences: Sequence[Audience]) -> dict[Region, int]:
    """The number of users in each region that has any."""
    # Read little-endian, bitmaps of any length line up as integers.
    sets = [int.from_bytes(audience.snapshot().bitmap, "little") for audience in audiences]

    def split(users: int, region: Region) -> dict[Region, int]:
        if not users:
            return {}
        if len(region) == len(sets):
            return {region: users.bit_count()}
        inside = users & sets[len(region)]
        return split(inside, (*region, True)) | split(users ^ inside, (*region, False))

    return split(reduce(or_, sets, 0), ())
