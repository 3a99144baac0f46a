"""Reading the events that `visits.tracking.track` has logged."""

from visits.events.log import Event, EventLog

__all__ = ["Event", "EventLog"]
