"""All that a site holds about one user, to show and to export."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

from visits.campaigns import Campaign, Delivery
from visits.counters.active_users import active_days
from visits.counters.sites import Site
from visits.counters.users import number_of
from visits.events import EventLog
from visits.history.errors import UnreadableDay
from visits.history.snapshot import History
from visits.queries.user_visits import Step, Visit, visits_of_user
from visits.segments import Segment
from visits.values import user_text


def segments_of(site: Site, user_id: str) -> dict[str, datetime | None]:
    """The user's segments, and when they leave each."""
    segments = (segment for segment in Segment.all(site.name) if user_id in segment)
    return {segment.name: segment.expiries([user_id]).get(user_id) for segment in segments}


def campaigns_of(site: Site, user_id: str) -> dict[str, Delivery]:
    return {one.name: delivery for one in Campaign.all(site.name) if (delivery := one.delivery(user_id))}


def export_user(site: Site, user_id: object) -> dict[str, Any]:
    """Made of plain JSON values. `known` is false, and the lists are empty, for a stranger."""
    user, log = user_text(user_id), EventLog(site.name)
    event_days = {name: active_days(site, user, name) for name in log.names()}
    number = number_of(site, user)
    events, visits, gap = list[Any](), list[Visit](), {}
    try:
        events += log.of_user(user)
        visits += visits_of_user(History(site), user)
    except UnreadableDay as error:
        gap = {"incomplete": f"Some events and visits are missing. {error}"}
    return {
        **gap,
        "site": site.name,
        "synthetic": site.is_synthetic,
        "user_id": user,
        "known": number is not None,
        "active_days": [day.isoformat() for day in active_days(site, user)],
        "event_days": {name: [day.isoformat() for day in days] for name, days in event_days.items() if days},
        "events": [{**asdict(event), "when": event.when.isoformat()} for event in events],
        "visits": [{**_as_json(visit.entry), "hits": list(map(_as_json, visit.hits))} for visit in visits],
        "segments": [
            {"name": name, "expires": expires and expires.isoformat()}
            for name, expires in segments_of(site, user).items()
        ],
        "campaigns": [
            {"name": name, "state": one.state, "when": one.when.isoformat(), "reason": one.reason}
            for name, one in campaigns_of(site, user).items()
        ],
    }


def _as_json(step: Step) -> dict[str, str]:
    return {"when": step.when.isoformat(), **step.values}
