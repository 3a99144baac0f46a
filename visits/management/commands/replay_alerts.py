from typing import Any

from django.core.management.base import CommandParser

from tallyboard.commands import TallyboardCommand
from tallyboard.errors import InvalidInput
from tallyboard.periods import DAY
from tallyboard.redis.clock import agreed_now
from visits.counters.sites import Site
from visits.notifications.alert_message import describe
from visits.notifications.anomalies import FEWEST_WEEKS, Judge, hours_between, news

_MOST_DAYS = 1000


class Command(TallyboardCommand):
    help = "Lists the alerts that a site's past hours would have raised. It sends nothing."
    needs_database = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--site", help="by default the one in settings")
        parser.add_argument("--days", type=int, default=90, help="how far back; 90 by default")

    def handle(self, *, days: int, **options: Any) -> None:
        if not 1 <= days <= _MOST_DAYS:
            raise InvalidInput(f"--days must be from 1 to {_MOST_DAYS:,}.")
        site, now = Site.existing(options["site"]), agreed_now()
        today = site.calendar.day_of(now)
        judge = Judge(site, first := today - DAY * (days - 1), today)
        hours = list(filter(judge.can_judge, hours_between(site, site.calendar.start_of(first), now)))
        if not hours:
            self.stdout.write(
                f"No hour can be judged: that takes {FEWEST_WEEKS} earlier weeks of {site.name}."
            )
            return
        found = news((one for hour in hours for one in judge.anomalies(hour)), {})
        for anomaly in found:
            self.stdout.write(f"{anomaly.kind}: {describe(site, anomaly)}")
        self.stdout.write(f"Hours judged: {len(hours):,}. Alerts: {len(found):,}.")
