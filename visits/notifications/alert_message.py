"""An alert in words, and as JSON for a webhook."""

from datetime import datetime

import orjson

from tallyboard.periods import Period
from visits.counters.sites import Site
from visits.notes import notes_between
from visits.notifications.anomalies import QUIET_HOURS, Anomaly
from visits.notifications.messages import Message, dashboard_url, site_label

_TITLES = {
    "spike": "a spike in visits",
    "drop": "a drop in visits",
    "silence": "no visits",
    "errors": "a rise in server errors",
}
_MOST_NOTES = 3


def describe(site: Site, anomaly: Anomaly) -> str:
    start, end = _local(site, anomaly.start), _local(site, anomaly.end)
    began = f"{start:%H:%M} on {Period(start.date(), 'day').label}"
    if anomaly.kind == "silence":
        until = f"{end:%H:%M}" + (
            "" if end.date() == start.date() else f" on {Period(end.date(), 'day').label}"
        )
        return (
            f"No visit was counted from {began} to {until} ({start:%Z}). The same hours of earlier "
            f"weeks had about {anomaly.usual:,.0f}. Is the site down, or has it stopped reporting?"
        )
    what = "Server errors" if anomaly.kind == "errors" else "Visits"
    return (
        f"{what} in the hour from {began} ({start:%Z}): {anomaly.seen:,}. The same hour of earlier weeks "
        f"had about {anomaly.usual:,.0f}."
    )


def alert_mail(site: Site, anomaly: Anomaly) -> Message:
    first, last = (site.calendar.day_of(time) for time in (anomaly.start, anomaly.hour))
    latest = notes_between(site, first, last).reverse()[:_MOST_NOTES]
    notes = [f"Note of {_local(site, note.when.timestamp()):%H:%M}: {note.text}" for note in latest]
    paragraphs = [
        describe(site, anomaly),
        "\n".join(notes),
        _link(site, anomaly),
        f"You are not told of this again until it has been over for {QUIET_HOURS} hours. These alerts are "
        "set in Tallyboard's admin, under Alerts.",
    ]
    return Message(_subject(site, anomaly), "\n\n".join(filter(None, paragraphs)) + "\n")


def alert_post(site: Site, anomaly: Anomaly) -> Message:
    subject, link = _subject(site, anomaly), _link(site, anomaly)
    body = {
        "text": f"{subject}. {describe(site, anomaly)} {link}".strip(),  # What Slack and its like show.
        "site": site.name,
        "kind": anomaly.kind,
        "start": _local(site, anomaly.start),
        "end": _local(site, anomaly.end),
        "count": anomaly.seen,
        "usual": round(anomaly.usual, 1),
        "url": link or None,
    }
    return Message(subject, orjson.dumps(body).decode())


def trial_messages(site: Site) -> tuple[Message, Message]:
    """A mail and a post, to show that alerts arrive."""
    subject, text = (
        f"{site_label(site)}: a test of its alerts",
        "This is only a test. Alerts will arrive the same way.",
    )
    body = {"text": f"{subject}. {text}", "site": site.name, "kind": "test"}
    return Message(subject, text + "\n"), Message(subject, orjson.dumps(body).decode())


def _subject(site: Site, anomaly: Anomaly) -> str:
    return f"{site_label(site)}: {_TITLES[anomaly.kind]}"


def _link(site: Site, anomaly: Anomaly) -> str:
    days = {"from": site.calendar.day_of(anomaly.start), "to": site.calendar.day_of(anomaly.hour)}
    return dashboard_url(site, **days, **({"server": "errors"} if anomaly.kind == "errors" else {}))


def _local(site: Site, time: float) -> datetime:
    return datetime.fromtimestamp(time, site.calendar.zone)
