"""A visitor's country, as an ISO 3166 code."""

from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import maxminddb

# Cloudflare's codes for "unknown" and Tor, and the user-assigned one.
_NOT_COUNTRIES = {"XX", "T1", "ZZ"}


@lru_cache(maxsize=512)
def from_header(value: str) -> str:
    code = value.strip().upper()
    return code if len(code) == 2 and code.isascii() and code.isalpha() and code not in _NOT_COUNTRIES else ""


def from_database(path: Path, address: str) -> str:
    try:
        record: Any = open_database(path).get(address) or {}
    except ValueError:  # No address, or an IPv6 one for a file that has only IPv4.
        return ""
    # MaxMind and DB-IP nest the code. IPinfo and IPLocate do not.
    country = record.get("country_code") or record.get("country") or ""
    return from_header(country.get("iso_code", "") if isinstance(country, dict) else country)


@cache
def open_database(path: Path) -> maxminddb.Reader:
    return maxminddb.open_database(path)
