"""Named sets of users."""

from visits.counters.segments import Segment

__all__ = ["Segment"]
