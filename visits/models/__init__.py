from visits.models.archive import ArchivedPart
from visits.models.audiences import LoggedEvent, SavedAudience, SavedCampaign, SavedFunnel, SavedSegment
from visits.models.filters import SavedFilter, SavedPageGroup
from visits.models.history import HistoryDay, HistoryHead, HistoryPart, HistoryPiece, InboxRow, SavedBatches
from visits.models.imports import Import, ImportedDay, ImportedList
from visits.models.notes import Note
from visits.models.notifications import Alert, MailReport, Notification
from visits.models.traffic import Dashboard, RecordedDay, ShareLink

__all__ = [
    "Alert",
    "ArchivedPart",
    "Dashboard",
    "HistoryDay",
    "HistoryHead",
    "HistoryPart",
    "HistoryPiece",
    "Import",
    "ImportedDay",
    "ImportedList",
    "InboxRow",
    "LoggedEvent",
    "MailReport",
    "Note",
    "Notification",
    "RecordedDay",
    "SavedAudience",
    "SavedBatches",
    "SavedCampaign",
    "SavedFilter",
    "SavedFunnel",
    "SavedPageGroup",
    "SavedSegment",
    "ShareLink",
]
