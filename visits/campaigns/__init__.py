"""Who got which deal or message, and sending one by e-mail."""

from visits.campaigns.campaign import Campaign
from visits.counters.deliveries import Delivery

__all__ = ["Campaign", "Delivery"]
