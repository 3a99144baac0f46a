"""What visits are broken down and filtered by."""

LABELS = {
    "page": "Page",
    "entry_page": "Entry page",
    "route": "Route",
    "source": "Source",
    "channel": "Channel",
    "utm_source": "UTM source",
    "utm_medium": "UTM medium",
    "utm_campaign": "UTM campaign",
    "country": "Country",
    "device": "Device",
    "browser": "Browser",
    "os": "Operating system",
    "event": "Event",
}

# A visit's first hit fixes these.
FIXED_AT_ENTRY = (
    "entry_page",
    "source",
    "channel",
    "utm_source",
    "utm_medium",
    "utm_campaign",
    "device",
    "browser",
    "os",
    "country",
)
# A visit gathers any number of these.
GATHERED = ("page", "route", "event")

MAX_VALUES_A_DAY = 10_000
OTHER = "(other)"
