"""Caddy's JSON."""

from typing import Any

from visits.hits import HitFlag
from visits.ingest.access_logs.headers import judged
from visits.ingest.access_logs.lines import Line, Malformed, since_1970, timestamp


def is_caddys(entry: dict[str, Any]) -> bool:
    request = entry.get("request")
    if "ts" in entry and isinstance(request, dict) and "uri" in request:
        return True
    return "logger" in entry and "ts" in entry and (isinstance(request, dict) or "method" not in entry)


def parse_caddy(entry: dict[str, Any]) -> Line | None:
    """None for a message that is not about a request."""
    if "logger" in entry and not str(entry["logger"]).startswith("http.log.access"):
        return None
    try:
        request, time = entry["request"], entry["ts"]
        headers = {
            name.lower(): _text(values[0]) for name, values in request.get("headers", {}).items() if values
        }
        pushes = "hx-request" in headers and entry.get("resp_headers", {}).get("Hx-Push-Url")
        not_opened, signs = judged(headers, _text(pushes[0]) if pushes else None, "tls" in request)
        peer = _text(request.get("remote_ip") or request.get("remote_addr") or "")
        client = _text(request.get("client_ip") or peer)
        # The two differ if Caddy has been told of its proxies, and has read the header itself.
        forwarded = headers.get("x-forwarded-for") if client == peer else None
        return Line(
            timestamp(time[:60]) if isinstance(time, str) else since_1970(float(time)),
            _text(request["method"]).strip().upper(),
            _text(request["uri"]),
            int(entry["status"]),
            f"{forwarded},{client}" if forwarded else client,
            headers.get("user-agent", "") if "headers" in request else None,
            headers.get("referer", "") if "headers" in request else None,
            _text(request.get("host", "")),
            not_opened,
            signs | HitFlag.TRUSTED if entry.get("user_id") else signs,
        )
    except Malformed:
        raise
    except (AttributeError, LookupError, TypeError, ValueError):
        raise Malformed("JSON without Caddy's ts, status, request.method and request.uri") from None


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value
