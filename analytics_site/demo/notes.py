"""Notes that explain the demo's charts."""

from datetime import datetime, time

from analytics_site.demo import blog, traffic
from tallyboard.periods import DAY
from visits.counters.sites import Site
from visits.models import Note
from visits.notes import add_note

# By site, and by the day of its traffic.
_NOTES = {
    traffic.SITE: {
        40: "Released version 2.0",
        72: "Our post on search reached Hacker News",
        84: "Launch week began",
    },
    blog.SITE: {0: "Moved from Plausible"},
}


def fill_notes() -> None:
    """Run it after the traffic. A site that has notes is left alone."""
    for name, notes in _NOTES.items():
        site = Site.open(name)
        days = site.recorded_days()
        if site.is_synthetic and days and not Note.objects.filter(site=name).exists():
            for age, text in notes.items():
                if (day := days[0] + DAY * age) <= days[-1]:
                    add_note(
                        f"Synthetic: {text}", datetime.combine(day, time(9), site.calendar.zone), site=name
                    )
