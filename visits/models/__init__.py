from visits.models.traffic import RecordedDay, ShareLink

__all__ = ["RecordedDay", "ShareLink"]
