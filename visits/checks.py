"""System checks for how the app is wired in."""

import os
from typing import Any

import maxminddb
from django.conf import settings
from django.core.checks import CheckMessage, Error, Warning, register
from django.core.exceptions import ImproperlyConfigured

from tallyboard.conf import get_config

MIDDLEWARE = "visits.middleware.VisitMiddleware"

# These answer a request themselves or change its status, so from below them the real response is not seen.
_MUST_COME_AFTER = (
    "django.middleware.cache.",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.http.ConditionalGetMiddleware",
    "django.middleware.locale.",
    "django.contrib.flatpages.",
    "django.contrib.redirects.",
)


@register("tallyboard")
def check_middleware(**kwargs: Any) -> list[CheckMessage]:
    middleware = list(settings.MIDDLEWARE or ())
    hint = f"Put {MIDDLEWARE!r} first in MIDDLEWARE, once."
    if MIDDLEWARE not in middleware:
        return [Warning("VisitMiddleware is missing, so no request is counted.", hint=hint, id="visits.W001")]
    if middleware.count(MIDDLEWARE) > 1:
        return [Error("VisitMiddleware is listed twice, and would count twice.", hint=hint, id="visits.E002")]
    return [
        Warning(f"VisitMiddleware comes after {name}, and would miscount.", hint=hint, id="visits.W003")
        for name in middleware[: middleware.index(MIDDLEWARE)]
        if name.startswith(_MUST_COME_AFTER)
    ]


@register("tallyboard")
def check_files(**kwargs: Any) -> list[CheckMessage]:
    try:
        config = get_config()
    except ImproperlyConfigured:
        return []  # Reported by the tallyboard app.
    messages: list[CheckMessage] = []
    folder = config.data_dir.absolute()
    if not os.access(next(path for path in (folder, *folder.parents) if os.path.exists(path)), os.W_OK):  # noqa: PTH110
        hint = "Set TALLYBOARD['DATA_DIR'] to a folder that the web server may write to."
        text = (
            f"{folder} cannot be written, so reports cannot be made, and hits are lost while Redis is down."
        )
        messages.append(Warning(text, hint=hint, id="visits.W004"))
    for setting, name, path, check_id in (
        ("COUNTRY_DATABASE", "country", config.country_database, "visits.E005"),
        ("ASN_DATABASE", "ASN", config.asn_database, "visits.E006"),
    ):
        try:
            if path:
                maxminddb.open_database(path).close()
        except (OSError, ValueError, maxminddb.InvalidDatabaseError) as error:
            hint = f"{setting} must be an unpacked .mmdb file."
            messages.append(Error(f"The {name} database does not open: {error}", hint=hint, id=check_id))
    return messages


@register("tallyboard")
def check_archive(**kwargs: Any) -> list[CheckMessage]:
    try:
        if get_config().archive:
            return []
    except ImproperlyConfigured:
        return []  # Reported by the tallyboard app.
    text = "ARCHIVE is off, so hits pile up in Redis, and history cannot be changed or upgraded."
    return [
        Warning(text, hint="History now lives in SQL. Take ARCHIVE out of the settings.", id="visits.W008")
    ]


@register("tallyboard")
def check_location_headers(**kwargs: Any) -> list[CheckMessage]:
    try:
        config = get_config()
    except ImproperlyConfigured:
        return []  # Reported by the tallyboard app.
    if config.country_header or not (config.region_header or config.city_header):
        return []
    text = "REGION_HEADER and CITY_HEADER are not read without COUNTRY_HEADER."
    return [Warning(text, hint="Set COUNTRY_HEADER too, such as to CF-IPCountry.", id="visits.W007")]
