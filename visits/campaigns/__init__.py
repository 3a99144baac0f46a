"""Who got which deal or message, and sending one by e-mail."""

from visits.campaigns.ledger import Campaign, Delivery

__all__ = ["Campaign", "Delivery"]
