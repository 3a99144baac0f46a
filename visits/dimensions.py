"""What visits are broken down by. The journal, columns, filters, lists and API all follow this list."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter as field
from typing import Literal, NamedTuple

from visits.hits import Hit


@dataclass(frozen=True)
class FromRequest:
    """Reads a header of the request, or else a parameter of its address, whose name is in lower case."""

    header: str = ""
    parameter: str = ""
    clean: Callable[[str], str] = str.strip

    @cached_property
    def key(self) -> str:
        return f"{self.header} {self.parameter} {self.clean.__name__}"

    def __call__(self, hit: Hit) -> str:
        return hit.notes.get(self.key, "") if hit.notes else ""


def first_language(accepted: str) -> str:
    """Without its region, which the country says better."""
    match = re.match(r"\s*([a-z]{2,3})(?![a-z])", accepted.lower())
    return match[1] if match else ""


class Dimension(NamedTuple):
    name: str
    label: str
    title: str  # Of its list.
    panel: str  # Of the overview.
    read: Callable[[Hit], str]  # Empty text means no value.
    # A visit has the value of its first hit, gathers one from each hit, or has that of its last pageview.
    scope: Literal["entry", "hit", "exit"] = "entry"
    is_path: bool = False  # /About and /about can be two pages. Other values match in any letter case.


DIMENSIONS = (
    Dimension("page", "Page", "Pages", "pages", field("page"), "hit", is_path=True),
    Dimension("entry_page", "Entry page", "Entry pages", "pages", field("page"), is_path=True),
    Dimension("exit_page", "Exit page", "Exit pages", "pages", field("page"), "exit", is_path=True),
    Dimension("route", "Route", "Routes", "pages", field("route"), "hit", is_path=True),
    Dimension("hostname", "Host name", "Hosts", "pages", field("host"), "hit"),
    Dimension("source", "Source", "Sources", "sources", field("origin.source")),
    Dimension("channel", "Channel", "Channels", "sources", field("origin.channel")),
    Dimension("referrer", "Referrer", "Referrers", "sources", field("referrer")),
    Dimension("utm_source", "UTM source", "UTM sources", "sources", field("origin.utm_source")),
    Dimension("utm_medium", "UTM medium", "UTM mediums", "sources", field("origin.utm_medium")),
    Dimension("utm_campaign", "UTM campaign", "Campaigns", "sources", field("origin.utm_campaign")),
    Dimension("utm_content", "UTM content", "UTM contents", "sources", FromRequest(parameter="utm_content")),
    Dimension("utm_term", "UTM term", "UTM terms", "sources", FromRequest(parameter="utm_term")),
    Dimension("country", "Country", "Countries", "places", field("country")),
    Dimension("region", "Region", "Regions", "places", field("region")),
    Dimension("city", "City", "Cities", "places", field("city")),
    Dimension(
        "language", "Language", "Languages", "places", FromRequest("Accept-Language", clean=first_language)
    ),
    Dimension("device", "Device", "Devices", "software", field("software.device")),
    Dimension("browser", "Browser", "Browsers", "software", field("software.browser")),
    Dimension("os", "Operating system", "Systems", "software", field("software.os")),
    Dimension("event", "Event", "Goals", "goals", field("event"), "hit"),
)

LABELS = {one.name: one.label for one in DIMENSIONS}
FIXED_AT_ENTRY = tuple(one.name for one in DIMENSIONS if one.scope == "entry")
GATHERED = tuple(one.name for one in DIMENSIONS if one.scope == "hit")
CASE_SENSITIVE = tuple(one.name for one in DIMENSIONS if one.is_path)

OTHER = "(other)"

DIRECT, SEARCH, SOCIAL, EMAIL = "Direct", "Search", "Social", "E-mail"
AI, PAID, REFERRAL = "AI assistants", "Paid", "Referral"
CHANNELS = (DIRECT, SEARCH, SOCIAL, EMAIL, AI, PAID, REFERRAL)
