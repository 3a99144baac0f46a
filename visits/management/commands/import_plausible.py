from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.template.defaultfilters import pluralize

from tallyboard.commands import TallyboardCommand
from tallyboard.errors import InvalidInput, NotFound
from visits.counters.sites import Site
from visits.history.imported_days import remove_import
from visits.imports.export_files import files_at
from visits.imports.plan import ImportPlan
from visits.imports.plausible import read_plausible
from visits.models import Import


class Command(TallyboardCommand):
    help = "Imports the days of Plausible's CSV export, except those that Tallyboard counted itself."
    needs_database = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("zip", nargs="?", help="the export, or the folder that it was unpacked to")
        parser.add_argument("--site", help="by default the one in settings")
        parser.add_argument("--dry-run", action="store_true", help="only say what would be done")
        parser.add_argument("--encoding", default="utf-8-sig", help="of those CSV files that are not UTF-8")
        parser.add_argument("--remove", type=int, metavar="NUMBER", help="remove that import instead")

    def handle(self, *, remove: int | None, dry_run: bool, **options: Any) -> None:
        if (options["zip"] is None) == (remove is None):
            raise InvalidInput("Give either the export's zip, or --remove and the number of an import.")
        site = Site.existing(options["site"])
        if remove is not None:
            return self._remove(site, remove, dry_run)
        path = Path(options["zip"])
        plan = ImportPlan(site, read_plausible(files_at(path), options["encoding"]))
        origin = None if dry_run else plan.carry_out(path.resolve().name)
        if plan.days:
            self.stdout.write(
                f"{'Imported' if origin else 'Would import'} into {site.name}: {plan.contents}."
            )
        else:
            self.stdout.write(f"Nothing was imported into {site.name}.")
        for remark in plan.remarks:
            self.stdout.write(remark)
        if origin:
            self.stdout.write(f"To undo it: import_plausible --site {site.name} --remove {origin.pk}")
        return None

    def _remove(self, site: Site, number: int, dry_run: bool) -> None:
        imports = {one.pk: one for one in Import.objects.filter(site=site.name)}
        if number not in imports:
            known = ", ".join(f"{one.pk} ({one.file_name})" for one in imports.values()) or "none"
            raise NotFound(f"The site {site.name} has no import {number}. Its imports are: {known}.")
        verb = "Would remove" if dry_run else "Removed"
        days = imports[number].days.count() if dry_run else remove_import(imports[number])
        self.stdout.write(f"{verb} {days:,} imported day{pluralize(days)} from {site.name}.")
