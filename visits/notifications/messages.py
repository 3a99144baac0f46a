"""What reports and alerts have in common."""

from typing import NamedTuple
from urllib.parse import urlsplit

from tallyboard.conf import get_config
from tallyboard.mounts import is_mounted, reverse_ours
from visits.counters.sites import Site


class Message(NamedTuple):
    subject: str
    text: str
    html: str = ""


def dashboard_url(site: Site, **parameters: object) -> str:
    """Empty without PUBLIC_URL, since there is no request to take the host from."""
    if not (configured := get_config().public_url) or not is_mounted("visits"):
        return ""
    base, path = (
        urlsplit(configured.rstrip("/")),
        reverse_ours("visits:overview", query={"site": site.name, **parameters}),
    )
    prefix = "" if path.startswith(f"{base.path}/") else base.path
    return f"{base.scheme}://{base.netloc}{prefix}{path}"


def site_label(site: Site) -> str:
    return site.name + " (synthetic)" * site.is_synthetic
