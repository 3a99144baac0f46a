"""A second synthetic site, which has just moved in: a year of imported days, and then days of its own."""

import time
from collections import Counter
from datetime import date
from io import BytesIO
from random import Random

from tallyboard.files.csv_export import csv_lines
from tallyboard.periods import DAY, each_day
from visits.counters.sites import Site
from visits.counters.synthetic import mark_synthetic, note_filled
from visits.hits import Hit, HitFlag, Origin, Software
from visits.imports.export_files import ExportFile
from visits.imports.plan import ImportPlan
from visits.imports.plausible import read_plausible
from visits.ingest.sender import Sender

SITE = "demo-blog"
OWN_DAYS, IMPORTED_DAYS = 14, 365

_SOURCES = {("Google", "Search"): 9, ("Direct", "Direct"): 5, ("Reddit", "Social"): 2, ("Bing", "Search"): 1}
_PAGES = {"/": 6, "/sourdough/": 8, "/flatbread/": 4, "/starter/": 3, "/about/": 1}
_COUNTRIES = {"US": 6, "GB": 3, "DE": 2, "CA": 1}
_SOFTWARE = {
    ("Desktop", "Chrome", "Windows"): 4,
    ("Desktop", "Firefox", "Linux"): 1,
    ("Mobile", "Chrome", "Android"): 5,
}

# For each of Plausible's tables: the column of its value, that of its visits, and a visit's value in it.
_LISTS = {
    "sources": ("source", "visits", lambda hits: hits[0].origin.source),
    "entry_pages": ("entry_page", "entrances", lambda hits: hits[0].page),
    "exit_pages": ("exit_page", "exits", lambda hits: hits[-1].page),
    "locations": ("country", "visits", lambda hits: hits[0].country),
    "devices": ("device", "visits", lambda hits: hits[0].software.device),
    "browsers": ("browser", "visits", lambda hits: hits[0].software.browser),
    "operating_systems": ("operating_system", "visits", lambda hits: hits[0].software.os),
}


def fill_blog() -> None:
    """A real site of that name is left alone."""
    site, now = Site.open(SITE), time.time()
    if not site.is_synthetic and site.has_data():
        return
    earliest = site.calendar.today() - DAY * (OWN_DAYS - 1)
    filled, sender = mark_synthetic(site, earliest), Sender()
    since = max(
        filled.until,
        site.calendar.start_of(site.calendar.today() - DAY * 90),
        site.calendar.start_of(filled.first_day),
    )
    for day in each_day(site.calendar.day_of(since), site.calendar.today()):
        batch = sender.new_batch(SITE)
        hits = (hit for visit in _visits(site, day, filled.first_day) for hit in visit)
        batch.hits += sorted((hit for hit in hits if since < hit.time <= now), key=lambda hit: hit.time)
        sender.send(batch)
    if not filled.until:
        export = _export(site, filled.first_day)
        ImportPlan(site, read_plausible(export)).carry_out("synthetic-plausible-export.zip")
    note_filled(site, now)
    sender.settle(site)


def _visits(site: Site, day: date, moved_in: date) -> list[list[Hit]]:
    rng, start, visits = Random(day.toordinal()), site.calendar.start_of(day), []
    size = (
        (60 + min((day - moved_in).days, 90) / 10)
        * (1.3 if day.weekday() > 4 else 1)
        * rng.uniform(0.85, 1.15)
    )
    for reader in rng.sample(range(3000), int(size)):
        origin, country, software = (
            rng.choices(list(one), list(one.values()))[0] for one in (_SOURCES, _COUNTRIES, _SOFTWARE)
        )
        began, who = start + rng.triangular(0, 85_000, 65_000), f"reader {reader}"
        pages = rng.choices(list(_PAGES), list(_PAGES.values()), k=rng.choice([1, 1, 1, 2, 3]))
        visits.append(
            [
                Hit(
                    began + 70 * step,
                    who,
                    who,
                    "",
                    page,
                    "",
                    Origin(*origin),
                    Software(*software),
                    str(country),
                    signs=HitFlag.TRUSTED,
                )
                for step, page in enumerate(pages)
            ]
        )
    return visits


def _export(site: Site, moved_in: date) -> list[ExportFile]:
    tables: dict[str, list[list[object]]] = {
        "visitors": [["date", "visitors", "pageviews", "bounces", "visits", "visit_duration"]],
        "pages": [["date", "page", "visits", "visitors", "pageviews"]],
        **{name: [["date", column, visits, "visitors"]] for name, (column, visits, _) in _LISTS.items()},
    }
    for day in each_day(moved_in - DAY * IMPORTED_DAYS, moved_in - DAY):
        visits = _visits(site, day, moved_in)
        views = Counter(hit.page for hits in visits for hit in hits)
        bounces, seconds = sum(len(hits) == 1 for hits in visits), 70 * (views.total() - len(visits))
        tables["visitors"].append([day, len(visits), views.total(), bounces, len(visits), seconds])
        for page, count in Counter(page for hits in visits for page in {hit.page for hit in hits}).items():
            tables["pages"].append([day, page, count, count, views[page]])
        for name, (_, _, value_of) in _LISTS.items():
            tables[name] += (
                [day, value, count, count] for value, count in Counter(map(value_of, visits)).items()
            )
    return [_file(f"imported_{name}.csv", rows) for name, rows in tables.items()]


def _file(name: str, rows: list[list[object]]) -> ExportFile:
    content = "".join(csv_lines(map(str, rows[0]), rows[1:])).encode()
    return ExportFile(name, len(content), lambda: BytesIO(content))
