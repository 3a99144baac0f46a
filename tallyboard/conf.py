"""The TALLYBOARD setting, validated once."""

import re
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.signals import setting_changed
from django.dispatch import receiver
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    FilePath,
    IPvAnyNetwork,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    StringConstraints,
    ValidationError,
)

from tallyboard.redis_url import parse_redis_url
from tallyboard.site_names import valid_site_name


def _valid_redis_url(url: str) -> str:
    parse_redis_url(url)
    return url


def _valid_public_url(url: str) -> str:
    if not re.fullmatch(r"https?://[\w.:\[\]-]+[\w/.~-]*", url, re.ASCII):
        raise ValueError("it should look like https://example.com")
    return url


def _host_pattern(text: str) -> str:
    """As ALLOWED_HOSTS spells it, where a leading dot stands for a domain and its subdomains."""
    found = re.fullmatch(r"(?:[a-z-]+://)?(\*?\.)?([\w-]+(?:\.[\w-]+)*)\.?(?::\d+)?/?", text.strip().lower())
    if not found:
        raise ValueError("it should be a host without a path, such as pay.example.com or *.example.com")
    return ("." if found[1] else "") + found[2].encode("idna").decode()


def _default_data_dir() -> Path:
    return Path(getattr(settings, "BASE_DIR", Path.cwd())) / "tallyboard-data"


class KeepDays(BaseModel):
    """For how many days each kind of data is kept. None keeps it for good."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    hours: PositiveInt | None = None
    breakdowns: PositiveInt | None = None
    users: PositiveInt | None = None
    events: PositiveInt | None = 365
    days: PositiveInt | None = None


class Config(BaseModel):
    # An unknown name is a system check, not a reason to stop counting.
    model_config = ConfigDict(frozen=True, extra="ignore", alias_generator=str.upper)

    redis_url: Annotated[str, AfterValidator(_valid_redis_url)] = "redis://localhost:6379/1"
    redis_timeout: PositiveFloat = 2.0
    site: Annotated[str, AfterValidator(valid_site_name)] = "default"
    time_zone: ZoneInfo = Field(default_factory=lambda: ZoneInfo(settings.TIME_ZONE or "UTC"))
    data_dir: Path = Field(default_factory=_default_data_dir)
    enabled: bool = True

    ignore_paths: tuple[Annotated[str, StringConstraints(pattern=r"^[/*]")], ...] = ()
    ignore_addresses: tuple[IPvAnyNetwork, ...] = ()
    ignore_referrers: tuple[Annotated[str, AfterValidator(_host_pattern)], ...] = ()
    ignore_staff: bool = False
    respect_do_not_track: bool = False
    respect_global_privacy_control: bool = False

    trailing_slash: Literal["keep", "add", "remove"] = "keep"
    count_api_users: bool = False

    trusted_proxies: NonNegativeInt | tuple[IPvAnyNetwork, ...] = 0
    address_header: str | None = None
    country_header: str | None = None
    region_header: str | None = None
    city_header: str | None = None
    country_database: FilePath | None = None
    asn_database: FilePath | None = None

    visitor_secret: str | None = None
    visitor_rotation: Literal["never", "daily", "monthly"] = "never"
    link_visits_to_users: bool = True

    flush_seconds: PositiveFloat = 0.5
    queue_size: PositiveInt = 100_000
    spool_megabytes: PositiveFloat = 256
    keep_days: KeepDays = KeepDays()
    housekeeping: bool = True
    archive: bool = True
    cache_megabytes: PositiveFloat = 200  # Of memory, for DuckDB.
    disk_cache_megabytes: PositiveFloat = 5000

    api_requests_per_minute: PositiveInt = 6_000
    public_reads_per_minute: PositiveInt = 3_000
    events_per_minute: PositiveInt = 1_200
    metrics_token: Annotated[str, StringConstraints(strip_whitespace=True, min_length=16)] | None = None
    public_url: Annotated[str, AfterValidator(_valid_public_url)] | None = None


@cache
def get_config() -> Config:
    try:
        return Config.model_validate(getattr(settings, "TALLYBOARD", {}))
    except ValidationError as error:
        # Values are left out, because the Redis URL may hold a password.
        problems = (
            "TALLYBOARD"
            + "".join(f"[{part!r}]" for part in problem["loc"][:2])
            + f": {problem['msg'].replace('tuple', 'list')}"
            for problem in error.errors()
        )
        raise ImproperlyConfigured("; ".join(problems)) from None


@receiver(setting_changed)
def _forget_config(setting: str, **kwargs: Any) -> None:
    if setting in {"TALLYBOARD", "TIME_ZONE", "SECRET_KEY", "STATIC_URL", "MEDIA_URL"}:
        get_config.cache_clear()
