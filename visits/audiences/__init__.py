"""Sets of users, and the reports that are made of them."""

from visits.audiences.audience import Audience

__all__ = ["Audience"]
