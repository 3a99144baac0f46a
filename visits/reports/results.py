"""What reports consist of. The API and `report --json` give exactly these."""

import datetime
from decimal import Decimal

from pydantic import BaseModel, Field


class Figures(BaseModel):
    """A figure that cannot be known is null."""

    visitors: int | None = Field(description="Estimated, with 0.81% standard error.")
    users: int | None = Field(description="Signed-in accounts. Null for part of a day.")
    visits: int | None
    pageviews: int | None
    bounce_rate: float | None = Field(description="From 0 to 1.")
    visit_seconds: float | None = Field(description="The mean time from a visit's first hit to its last.")


UNKNOWN_FIGURES = Figures(**dict.fromkeys(Figures.model_fields))


class Day(Figures):
    date: datetime.date
    imported: bool = Field(default=False, description="Whether it came from another tool.")


class Point(Figures):
    label: str
    first: datetime.date
    last: datetime.date
    hour: int | None = Field(description="Counted from the start of the day.")
    unfinished: bool
    partial: bool = Field(description="Whether it has only some of the days of its week or month.")
    imported: bool = Field(
        default=False, description="Whether it has an imported day. Visitors are then a sum."
    )


class Row(BaseModel):
    value: str
    visits: int
    share: float = Field(description="Of all selected visits. For an event, this is its conversion rate.")
    pageviews: int | None = Field(default=None, description="Only for pages.")
    visitors: int | None = Field(
        default=None, description="Estimated. Null if some visits do not say who came."
    )
    users: int | None = Field(default=None, description="Exact. Null if some visits do not say who came.")
    previous_visits: int | None = Field(default=None, description="In the like part of the compared range.")
    change: int | None = Field(default=None, description="Visits less previous visits, both up to `until`.")
    conversions: int | None = Field(default=None, description="With a goal: the visits that reached it.")
    conversion_rate: float | None = Field(
        default=None, description="Conversions divided by the row's visits."
    )
    revenue: dict[str, Decimal] | None = Field(
        default=None,
        description="With a goal, by currency. Null if it is not known, or may stand for too few people.",
    )


class GoalTotals(BaseModel):
    name: str
    attribution: str
    conversions: int | None
    conversion_rate: float | None
    revenue: dict[str, Decimal] | None
    uncredited_conversions: int = Field(description="Those whose user's first visit is not known.")
    uncredited_revenue: dict[str, Decimal] | None


class Compared(BaseModel):
    first: datetime.date
    last: datetime.date
    until: str | None = Field(description="In an unfinished range, the time up to which both are compared.")
    current: Figures
    previous: Figures
    recorded_from: datetime.date | None = Field(
        default=None,
        description="If recording began within the earlier range, when. `previous` is then null.",
    )
    visitors_alike: bool = Field(description="False if imported days keep the visitors from being compared.")
    series: list[Point] = Field(description="By the earlier range's own weeks or months.")
    paired: list[Point | None] = Field(description="The like span for each point of the report's series.")


class Report(Figures):
    site: str
    time_zone: str
    first: datetime.date
    last: datetime.date
    unfinished: bool
    imported_days: int = Field(description="With any, visitors are a sum of days, also in the lists.")
    script_share: float | None = Field(description="Of the visits, those in which a script reported.")
    engaged_seconds: float | None = Field(
        description="The mean time for which such a visit had a page in view. Null if none said."
    )
    days: list[Day]
    series: list[Point] = Field(description="By the interval, up to now.")
    heat_map: list[list[int]] | None = Field(
        description="Visits by weekday, from Monday, and hour of the clock."
    )
    breakdowns: dict[str, list[Row]]
    comparison: Compared | None
    goal: GoalTotals | None
    notices: list[str]


class Table(BaseModel):
    name: str
    columns: list[str]
    rows: list[list[str | bool | int | float | Decimal | None]] | None = Field(
        description="Null if it is not known."
    )
    total_rows: int = Field(description="Of all its pages.")
    notices: list[str] = Field(description="Such as a filter's value that matched nothing.")


class Neighbour(BaseModel):
    page: str | None = Field(description="Null for the start or the end of the visit.")
    times: int
    share: float


class Flow(BaseModel):
    path: list[str]
    times: int | None = Field(description="How often the path was taken. Null if no day kept the order.")
    visits: int | None
    before: list[Neighbour]
    after: list[Neighbour]
    notices: list[str]


class Reading(BaseModel):
    page: str
    visitors: int


class Live(BaseModel):
    online: int = Field(description="Visitors seen in the last five minutes.")
    pageviews_by_minute: list[int] = Field(description="The last 30 minutes, oldest first.")
    pages: list[Reading]
