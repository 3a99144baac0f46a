"""Named sets of users."""

from visits.segments.segment import Segment

__all__ = ["Segment"]
