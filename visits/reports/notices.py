"""What a reader must know so as not to misread a report."""

from collections.abc import Iterator
from datetime import date

from tallyboard.conf import get_config
from visits.dimensions import LABELS
from visits.limits import MAX_LISTED
from visits.reports.filter_notices import filter_notices
from visits.reports.imported import imported_notices
from visits.reports.labels import days_label, span_label
from visits.reports.pruned import pruned_days, pruned_notice
from visits.reports.query import MAX_DAYS
from visits.reports.traffic import Traffic


def notices(traffic: Traffic, *, of_figures: bool = True, of_list: str = "") -> list[str]:
    """Without `of_figures`, only those that concern a list, which `of_list` may name."""
    found = [*range_notices(traffic), *(_of_figures(traffic) if of_figures else ()), *filter_notices(traffic)]
    found.append(" ".join(filter(None, imported_notices(traffic, of_figures, of_list))))
    if traffic.like_earlier and (day := traffic.like_earlier.recorded_from):
        found.append(
            f"Recording began on {span_label(day, day)}, within the compared range, so no change is shown."
        )
    found += _of_rows(traffic, of_figures, of_list)
    found += traffic.goal.notices() if traffic.goal else ()
    return [notice for notice in found if notice]


def range_notices(traffic: Traffic) -> Iterator[str | None]:
    query = traffic.query
    yield query.site.zone_notice()
    if query.with_suspected:
        yield "Visits that are suspected of being bots are included."
    yield pruned_notice("days", _deleted_days(traffic), "Those days are left out.")
    outcome = "Figures under a filter are not known there. " * bool(query.filters)
    yield pruned_notice(
        "breakdowns", traffic.days_without("breakdowns"), f"{outcome}The lists leave those days out."
    )
    if query.is_all_time and (others := len(query.site.recorded_days()) - len(traffic.days)) > 0:
        yield f"A range has at most {MAX_DAYS:,} days. Recorded days outside this one: {others:,}."


def unordered_notice(traffic: Traffic) -> str:
    """For what needs the order of a visit's pages. Empty if every day has it."""
    if days := traffic.history.without_dimension("exit_page"):
        return f"The order of pages was not recorded for {days_label(days)}, so those visits are left out."
    return ""


def _of_figures(traffic: Traffic) -> Iterator[str]:
    query, rotation = traffic.query, get_config().visitor_rotation
    if rotation == "daily" and query.first != query.last:
        yield "Visitors are forgotten each day, so someone who came in two days counts twice."
    elif rotation != "never" and query.first.replace(day=1) != query.last.replace(day=1):
        yield "Visitors are forgotten each month, so someone who came in two months counts twice."
    if query.compare:
        yield pruned_notice("days", _deleted_days(traffic.earlier), "The comparison leaves those days out.")
    yield pruned_notice("users", traffic.days_without("users"), "Users are not known there.")
    if query.interval == "hour":
        yield pruned_notice("hours", traffic.days_without("hours"), "Only whole days are known.")


def _of_rows(traffic: Traffic, of_figures: bool, of_list: str) -> Iterator[str]:
    """What some days' visits do not say."""
    filtered = [one.dimension for one in traffic.query.filters]
    for name in dict.fromkeys(filter(LABELS.__contains__, [*filtered, of_list])):
        days = traffic.history.without_dimension(name)
        if days := [day for day in days if name not in filtered or day not in traffic.unanswered_days]:
            yield (
                f"{LABELS[name]} was not recorded for {days_label(days)}, so those visits have no value "
                "for it."
            )
    for name in sorted(traffic.long_lists & LABELS.keys()):
        yield (
            f"{LABELS[name]} has more than {MAX_LISTED:,} values in this range, so its rarest rows may be "
            "missing or too low. A filter on any one value is exact."
        )
    if not (of_figures or of_list in LABELS):
        return
    if days := traffic.history.without_dimension("mark"):
        yield (
            f"Some visits of {days_label(days)} were recorded before Tallyboard kept who made each. A row "
            "or a filter that has any of them shows no visitors or users."
        )
    if of_list in LABELS:
        yield pruned_notice("users", traffic.days_without("users"), "Users are not known there.")
    if (filtered or of_list in LABELS) and not get_config().link_visits_to_users:
        yield "LINK_VISITS_TO_USERS is off, so users are not known in a row or under a filter."


def _deleted_days(traffic: Traffic) -> set[date]:
    """Retention leaves imported days alone."""
    query = traffic.query
    return set(pruned_days(query.site, "days", query.first, query.last)).difference(traffic.imported.days)
