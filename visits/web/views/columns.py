"""How each column of a table is headed and spelt."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tallyboard.templatetags.tallyboard import UNKNOWN, duration, number, percent
from visits.money import NO_CURRENCY
from visits.reports.breakdowns import Cells, revenue_column
from visits.reports.labels import money_label


class Cell(NamedTuple):
    text: str
    style: str = "muted"
    title: str = ""
    is_estimate: bool = False


class Column(NamedTuple):
    name: str
    heading: str
    cell: Callable[[Cells], Cell]
    meaning: str = ""

    @property
    def is_compared(self) -> bool:
        return self.name == "change" or self.name.startswith("previous_")


def _milliseconds(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:.1f} ms" if value < 10 else f"{value:,.0f} ms"


# After the table's own figure, its change and its revenue, they are shown in this order.
_SPELT: dict[str, tuple[str, Callable[[Any], str], str]] = {
    "visits": ("Visits", number, ""),
    "conversions": ("Conversions", number, "Visits that reached the goal."),
    "conversion_rate": ("Rate", percent, "Conversions for each visit of this row."),
    "visitors": ("Visitors", number, "An estimate, usually within 1%."),
    "users": ("Users", number, "Signed-in accounts."),
    "share": ("Share", percent, "Of all selected visits."),
    "pageviews": ("Views", number, ""),
    "bounce_rate": ("Bounce rate", percent, "Of this row's visits, those with one pageview and no event."),
    "visit_seconds": ("Visit length", duration, "The mean length of this row's visits."),
    "page_seconds": (
        "Time on page",
        duration,
        "Until the next page, or as long as the script saw it in view.",
    ),
    "exit_rate": ("Exit rate", percent, "Of this page's views, those that ended a visit."),
    "errors": ("Errors", number, ""),
    "p95_ms": ("95% in", _milliseconds, ""),
    "median_ms": ("Median", _milliseconds, ""),
    "requests": ("Requests", number, ""),
}


def shown_columns(table: str, names: list[str], is_full: bool) -> list[Column]:
    figure, *others = (name for name in _SPELT if name in names)
    columns = [_plain(figure, style="")]
    if f"previous_{figure}" in names:
        columns.append(
            _plain(figure)._replace(
                name=(before := f"previous_{figure}"),
                heading="Before",
                meaning="In the compared period.",
                cell=lambda row: Cell(_SPELT[figure][1](row[before])),
            )
        )
    if "change" in names:
        columns.append(
            Column(
                "change", "Change", lambda row: _change(row, figure, is_full), "Against the compared period."
            )
        )
    for name in others:
        columns.append(
            _plain(name)._replace(heading="Rate") if (table, name) == ("event", "share") else _plain(name)
        )
        if name == "conversion_rate":
            columns += [_revenue(one) for one in names if one.startswith(revenue_column(""))]
    return columns


def _plain(name: str, style: str = "muted") -> Column:
    heading, spell, meaning = _SPELT[name]

    def cell(row: Cells) -> Cell:
        return Cell(spell(row[name]), style, is_estimate=name == "visitors" and bool(row[name]))

    return Column(name, heading, cell, meaning)


def _revenue(name: str) -> Column:
    currency = name.removeprefix(revenue_column(""))
    heading = "Revenue" if currency == NO_CURRENCY else currency
    return Column(
        name,
        heading,
        lambda row: Cell(money_label(row[name], NO_CURRENCY), "" if row[name] else "muted"),
        "Revenue.",
    )


def _change(row: Cells, figure: str, as_amount: bool) -> Cell:
    change, before, spell = row["change"], row[f"previous_{figure}"], _SPELT[figure][1]
    if change is None:
        return Cell(UNKNOWN)
    title = f"{spell(before)} before"
    if not change:
        return Cell("0" if as_amount else "0%", title=title)
    text = spell(abs(change)) if as_amount else percent(abs(change) / before) if before else "new"
    return Cell(
        f"{'↑' if change > 0 else '↓'} {text}",
        "change " + ("good" if (change > 0) == (figure == "visits") else "bad"),
        title,
    )
