from collections import Counter
from contextlib import suppress
from typing import Any

from django import db
from django.core.management.base import CommandParser

from tallyboard import data_loss
from tallyboard.app_data import registered_apps
from tallyboard.commands import TallyboardCommand
from tallyboard.errors import TallyboardError
from tallyboard.migrating import migrate_if_new
from visits.counters.sites import Site, site_names
from visits.housekeeping import periodic, worker
from visits.notifications.schedule import notify
from visits.tracking import flush


class Command(TallyboardCommand):
    help = (
        "Replays the spool, saves hits to SQL, upgrades old formats, applies retention, ends seasons, and "
        "sends the reports and alerts that are due. A running site does this by itself."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--forever", action="store_true", help="go on as a worker, until it is stopped")

    def handle(self, *, forever: bool, **options: Any) -> None:
        if forever:
            self.stdout.write(f"Housekeeping runs every {worker.PAUSE_SECONDS} seconds. Ctrl-C stops it.")
            self.stdout.flush()
            with suppress(KeyboardInterrupt):
                worker.run_forever()
            return
        flush()
        data_loss.watch_quietly()
        # All that can be done is done, for every site, before a failure is reported.
        failures: list[Exception] = []
        try:
            migrate_if_new()
        except (TallyboardError, db.Error) as error:
            failures.append(error)
        is_migrated = not failures
        for name in site_names() if is_migrated else ():
            try:
                deleted, done = periodic.look_after(Site.open(name), seals_all=True)
                self.stdout.write(f"{name}: {_listed(deleted) or 'nothing to delete'}")
                if done:
                    # Scripts rely on standard output having one line for each site.
                    self.stderr.write(f"{name}: {_listed(done)}", style_func=str)
            except (TallyboardError, db.Error) as error:
                failures.append(error)
        for app in registered_apps() if is_migrated else ():
            try:
                for said in app.keep_house(is_asked_for=True):
                    self.stderr.write(said, style_func=str)
            except (TallyboardError, db.Error) as error:
                failures.append(error)
        if is_migrated and (told := notify()):
            self.stderr.write(f"Notifications {_listed(told)}", style_func=str)
        if failures:
            raise failures[0]


def _listed(done: Counter[str]) -> str:
    return ", ".join(f"{what}: {count:,}" for what, count in done.items())
