from typing import Any

from django.core.management.base import CommandParser

from tallyboard.commands import TallyboardCommand
from visits.counters.sites import Site
from visits.notes import add_note


class Command(TallyboardCommand):
    help = "Puts a note on a site's chart, such as that of a deploy."
    needs_database = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("text")
        parser.add_argument("--site", help="by default the one in settings")
        parser.add_argument("--when", help="such as 2026-03-01 or 2026-03-01T14:30; by default now")

    def handle(self, *, text: str, **options: Any) -> None:
        site = Site.existing(options["site"])
        note = add_note(text, options["when"], site=site.name)
        self.stdout.write(
            f"FromRequest on {site.name} at {note.when.astimezone(site.calendar.zone):%Y-%m-%d %H:%M %Z}."
        )
