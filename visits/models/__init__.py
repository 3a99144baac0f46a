from visits.models.audiences import LoggedEvent, SavedAudience, SavedCampaign, SavedFunnel, SavedSegment
from visits.models.traffic import RecordedDay, ShareLink

__all__ = [
    "LoggedEvent",
    "RecordedDay",
    "SavedAudience",
    "SavedCampaign",
    "SavedFunnel",
    "SavedSegment",
    "ShareLink",
]
