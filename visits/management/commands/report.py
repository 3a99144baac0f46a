from typing import Any

from django.core.management.base import CommandParser
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from tallyboard.commands import TallyboardCommand
from tallyboard.errors import InvalidInput
from tallyboard.templatetags.tallyboard import duration, number, percent
from visits.dimensions import LABELS
from visits.reports.filters import NAMES
from visits.reports.labels import revenue_label
from visits.reports.overview import TOP_ROWS
from visits.reports.query_form import ATTRIBUTIONS, COMPARISONS, PRESETS
from visits.reports.results import Figures, Report
from visits.stats import Stats


class Command(TallyboardCommand):
    help = "Prints the overview of a range of days, by default the last 30."
    needs_database = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--from", metavar="DATE", help="the first day, as YYYY-MM-DD")
        parser.add_argument("--to", metavar="DATE", help="the last day, included")
        parser.add_argument("--period", choices=PRESETS, help="instead of dates")
        parser.add_argument("--compare", choices=COMPARISONS)
        parser.add_argument("--site", help="by default the one in settings")
        parser.add_argument(
            "--filter",
            action="append",
            default=[],
            metavar="DIM=VALUE",
            help="or DIM!=VALUE, or DIM~=PATTERN or DIM!~=PATTERN, where * is any text; repeat a DIM for "
            f"any of its values. DIM is one of {NAMES}",
        )
        parser.add_argument(
            "--goal", metavar="EVENT", help="or a page pattern; rows gain conversions and revenue"
        )
        parser.add_argument(
            "--attribution", choices=ATTRIBUTIONS, help="credit the visit, or the user's first one"
        )
        parser.add_argument(
            "--include-suspected", action="store_true", help="also count visits suspected of being bots"
        )
        parser.add_argument("--limit", type=int, help=f"rows in a breakdown: {TOP_ROWS}, or all with --json")
        parser.add_argument("--json", action="store_true")

    def handle(self, **options: Any) -> None:
        if options["limit"] is not None and options["limit"] < 1:
            raise InvalidInput("--limit must be at least 1.")
        stats = Stats(
            options["from"],
            options["to"],
            filters=options["filter"],
            **{
                name: options[name]
                for name in ("period", "compare", "goal", "attribution", "include_suspected", "site")
            },
        )
        report = stats.report(options["limit"] or (None if options["json"] else TOP_ROWS))
        self.stdout.write(report.model_dump_json(indent=2) if options["json"] else _as_text(report))


def _as_text(report: Report) -> str:
    figures = _table("Day", "Visitors", "Users", "Visits", "Pageviews", "Bounces", "Length")
    for day in report.days:
        figures.add_row(str(day.date) + " (imported)" * day.imported, *_cells(day))
    figures.add_row("Whole range", *_cells(report))
    if compared := report.comparison:
        if compared.until:
            figures.add_row(f"Until {compared.until}", *_cells(compared.current))
        figures.add_row(f"From {compared.first}", *_cells(compared.previous))

    console = Console(width=100, color_system=None, markup=False, emoji=False)
    with console.capture() as printed:
        console.print(
            f"{report.site}, {report.first} to {report.last}, {report.time_zone}", *report.notices, sep="\n"
        )
        console.print("", figures)
        if goal := report.goal:
            noun = "conversion" if goal.conversions == 1 else "conversions"
            earned = f"{number(goal.conversions)} {noun}, {percent(goal.conversion_rate)}"
            console.print("", f"Goal {goal.name}: {earned}, revenue {revenue_label(goal.revenue)}", sep="\n")
        for dimension, rows in report.breakdowns.items():
            headings = ["Visits", "Share", "Visitors", "Users", *["Before"] * bool(report.comparison)]
            table = _table(
                LABELS[dimension], *headings, *["Conversions", "Rate", "Revenue"] * bool(report.goal)
            )
            for row in rows:
                cells = [number(row.visits), percent(row.share), _estimate(row.visitors), number(row.users)]
                cells += [number(row.previous_visits)] * bool(report.comparison)
                if report.goal:
                    cells += [
                        number(row.conversions),
                        percent(row.conversion_rate),
                        revenue_label(row.revenue),
                    ]
                table.add_row(Text(row.value), *cells)
            if rows:
                console.print("", table)
    return printed.get()


def _table(first: str, *numbers: str) -> Table:
    return Table(first, *(Column(name, justify="right") for name in numbers), box=None, pad_edge=False)


def _cells(figures: Figures) -> list[str]:
    counts = [_estimate(figures.visitors), *map(number, (figures.users, figures.visits, figures.pageviews))]
    return [*counts, percent(figures.bounce_rate), duration(figures.visit_seconds)]


def _estimate(count: int | None) -> str:
    return f"~{number(count)}" if count else number(count)
