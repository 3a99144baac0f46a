"""System checks for mistakes in settings."""

from difflib import get_close_matches
from typing import Any

from django.conf import settings
from django.core.checks import CheckMessage, Error, register
from django.core.exceptions import ImproperlyConfigured

from tallyboard.conf import Config, get_config
from tallyboard.redis_url import parse_redis_url


@register("tallyboard")
def check_settings(**kwargs: Any) -> list[CheckMessage]:
    try:
        config = get_config()
    except ImproperlyConfigured as error:
        hint = "Nothing is counted until this is corrected."
        return [Error(str(error), hint=hint, id="tallyboard.E002")]
    return [*_unknown_names(), *_shared_caches(config)]


def _unknown_names() -> list[CheckMessage]:
    known = sorted(name.upper() for name in Config.model_fields)
    errors: list[CheckMessage] = []
    for name in getattr(settings, "TALLYBOARD", {}):
        if name not in known:
            close = get_close_matches(str(name).upper(), known, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else f"The settings are {', '.join(known)}."
            errors.append(Error(f"TALLYBOARD has no setting {name!r}.", hint=hint, id="tallyboard.E001"))
    return errors


def _shared_caches(config: Config) -> list[CheckMessage]:
    return [
        Error(
            f"The cache {alias!r} uses the same Redis database as Tallyboard.",
            hint="cache.clear() would erase every count. Give one of them another database number.",
            id="tallyboard.E003",
        )
        for alias, cache in settings.CACHES.items()
        if any(_is_our_database(url, config) for url in _redis_locations(cache))
    ]


def _redis_locations(cache: dict[str, Any]) -> list[str]:
    backend = str(cache.get("BACKEND", "")).lower()
    if "redis" not in backend and "valkey" not in backend:
        return []
    location = cache.get("LOCATION", [])
    urls = location.replace(";", ",").split(",") if isinstance(location, str) else list(location)
    # Django's own backend takes the database as an option too; one in the URL wins.
    database = cache.get("OPTIONS", {}).get("db")
    if database is None:
        return urls
    return [url if "?" in url or url[-2:-1] == "/" else f"{url}?db={database}" for url in urls]


def _is_our_database(url: str, config: Config) -> bool:
    try:
        return parse_redis_url(url.strip()).same_database_as(parse_redis_url(config.redis_url))
    except ValueError:
        return False
