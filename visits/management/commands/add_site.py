from typing import Any

from django.core.management.base import CommandParser

from tallyboard.commands import TallyboardCommand
from visits.counters.hosts import add_site


class Command(TallyboardCommand):
    help = "Adds a site with its host names. A site that exists gains them."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="letters, digits, dots, dashes and underscores")
        parser.add_argument(
            "--host", nargs="+", action="extend", required=True, help="a host name, such as example.com"
        )
        parser.add_argument(
            "--time-zone", metavar="ZONE", help="such as Europe/Berlin; by default, that of the settings"
        )
        parser.add_argument(
            "--first-day-of-week",
            metavar="DAY",
            help="such as Sunday; by default FIRST_DAY_OF_WEEK if the settings have it, or else Monday",
        )

    def handle(self, *, name: str, host: list[str], time_zone: str | None, **options: Any) -> None:
        saved = add_site(name, host, time_zone, options["first_day_of_week"])
        self.stdout.write(saved.summary)
        if saved.warning:
            self.stderr.write(saved.warning, style_func=self.style.WARNING)
