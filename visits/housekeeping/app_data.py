from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from typing import Any

from django.db.models import Model
from more_itertools import consume

from tallyboard.app_data import AppData, Finding, KeyGroup, Level, Person, Role, Sample, Usage
from tallyboard.errors import TallyboardError
from visits.counters.sites import Site, site_names
from visits.history.catalogue import MODELS
from visits.housekeeping import backup, personal
from visits.housekeeping.erasure import erase_user
from visits.housekeeping.health import recording_findings, recording_trouble
from visits.housekeeping.metrics import recording_metrics
from visits.housekeeping.storage import site_history, site_memory
from visits.ingest.classify.visitor_key import key_fingerprint
from visits.ingest.writer import writer
from visits.models import ArchivedPart
from visits.notifications.schedule import pass_over_the_past
from visits.upgrades.days import upgrade_days

_OTHER_KEY = (
    "The backup was made under another visitor key, so an anonymous visitor who returns counts again. To "
    "avoid that, use the SECRET_KEY (or VISITOR_SECRET, if it had one) of the site that made the backup."
)


class VisitsData(AppData):
    def memory(self) -> Iterator[Usage]:
        for site in _sites().values():
            owner = f"Site {site.name}{' (synthetic)' if site.is_synthetic else ''}"
            yield from site_memory(site, owner)
            yield from site_history(site, f"{owner}, in SQL")

    def health(self) -> Iterable[Finding]:
        return recording_findings()

    def metrics(self) -> Iterable[Sample]:
        return recording_metrics()

    def trouble(self) -> str:
        return recording_trouble()

    def is_losing_data(self) -> bool:
        return writer.is_dropping

    def roles(self) -> Iterator[Role]:
        saving = "add_savedaudience change_savedaudience add_savedfunnel change_savedfunnel"
        saving += " add_savedfilter change_savedfilter add_savedpagegroup change_savedpagegroup"
        saving += " add_note delete_note"
        mailing = "add_savedsegment change_savedsegment add_savedcampaign change_savedcampaign"
        yield Role(
            "Tallyboard viewers", "See the dashboard, but no single user.", self.permissions("view_traffic")
        )
        yield Role(
            "Tallyboard analysts",
            "Also see which users did what, and save audiences, funnels, filters, page groups and notes.",
            self.permissions(f"view_traffic view_users {saving}"),
        )
        yield Role(
            "Tallyboard marketers",
            "Also fill segments, write campaigns, and share the dashboard by a link.",
            self.permissions(f"view_traffic view_users {saving} {mailing} add_sharelink change_sharelink"),
        )

    def levels(self) -> Iterator[Level]:
        viewers, analysts, *_ = self.roles()
        yield Level("site", "site viewer", viewers.description, viewers.permissions)
        yield Level("site", "site analyst", analysts.description, analysts.permissions)

    def flush(self) -> None:
        writer.flush()

    def places(self) -> Iterable[str]:
        return _sites()

    def export(self, person: Person) -> dict[str, dict[str, Any]]:
        found = {place: personal.export_user(site, person.id) for place, site in _sites_of(person).items()}
        return {place: data for place, data in found.items() if data["known"] or data["events"]}

    def erase(self, person: Person, leave_out: Container[str]) -> list[str]:
        self.flush()  # Or hits that are on their way would bring the user back.
        sites = {place: site for place, site in _sites_of(person).items() if place not in leave_out}
        knew, failures = [], []
        for place, site in sites.items():
            try:
                knew += [place] * erase_user(site, person.id)
            except TallyboardError as error:
                failures.append(error)
        if failures:
            raise TallyboardError(
                f"The user was erased wherever that could be done, but not everywhere. {failures[0]}"
            )
        return knew

    def leaves_out(self, key: str) -> bool:
        return backup.is_left_out(key)

    def group_of(self, key: str) -> KeyGroup | None:
        return backup.group_of(key)

    def models_behind_keys(self) -> list[type[Model]]:
        return [ArchivedPart, *MODELS]

    def rows_behind_keys(self, warn: Callable[[str], None]) -> Iterator[Model]:
        return backup.history_rows(warn)

    def before_backup(self) -> None:
        for site in _sites().values():
            with suppress(TallyboardError):  # What cannot be upgraded is copied as it is.
                consume(upgrade_days(site))

    def backup_notes(self) -> dict[str, str]:
        return {"visitor_key": key_fingerprint()}

    def after_restore(self, notes: dict[str, str]) -> list[str]:
        backup.repair()
        return [*[_OTHER_KEY] * bool(notes and notes != self.backup_notes()), *pass_over_the_past()]


def _sites() -> dict[str, Site]:
    return {f"site:{name}": Site.open(name) for name in site_names()}


def _sites_of(person: Person) -> dict[str, Site]:
    return _sites() if person.kind == "user" else {}
