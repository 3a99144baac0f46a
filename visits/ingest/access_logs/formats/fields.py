"""Fields by their names: JSON's keys, W3C's columns and a format string's variables."""

import re
from collections.abc import Mapping, Sequence
from urllib.parse import unquote

from visits.hits import HitFlag
from visits.ingest.access_logs import headers
from visits.ingest.access_logs.lines import (
    Line,
    Malformed,
    method_and_target,
    since_1970,
    timestamp,
    unescaped,
)

# By what they mean, the best first, in lower case and without punctuation.
_SPELLINGS = {
    "time": "startutc edgestarttimestamp starttime timeiso8601 timelocal timestamp time ts datetime msec "
    "timestampms startlocal edgeendtimestamp",
    "date": "date",
    "request": "request requestline firstline",
    "method": "requestmethod httprequestmethod clientrequestmethod csmethod httpmethod method verb",
    "target": "requesturi clientrequesturi requesturl urloriginal xenvoyoriginpath csuri",
    "path": "requestpath clientrequestpath csuristem uri url path urlpath uripath documenturi",
    "query": "csuriquery querystring args query urlquery uriquery",
    "status": "downstreamstatus edgeresponsestatus scstatus status statuscode responsecode responsestatus "
    "httpstatus httpstatuscode httpresponsestatuscode",
    "client": "httpcfconnectingip cfconnectingip httptrueclientip httpxrealip xrealip clientip clienthost "
    "cip remoteaddr remoteip remoteaddress downstreamremoteaddress clientaddr clientaddress sourceip "
    "remotehost client remote ip",
    "forwarded": "httpxforwardedfor xforwardedfor requestxforwardedfor csxforwardedfor proxyaddxforwardedfor "
    "forwardedfor xff",
    "agent": "httpuseragent useragent requestuseragent clientrequestuseragent csuseragent useragentoriginal "
    "agent ua",
    "referrer": "httpreferer httpreferrer referer referrer requestreferer clientrequestreferer csreferer ref",
    "host": "xhostheader requesthost clientrequesthost httphost authority cshost vhost virtualhost urldomain "
    "host servername",
    "user": "remoteuser clientusername csusername authuser username user",
    **{name: "http{0} request{0} cs{0} {0}".format(name.replace("-", "")) for name in headers.NAMES},
}
_MEANINGS = {
    name: (meaning, rank) for meaning, names in _SPELLINGS.items() for rank, name in enumerate(names.split())
}
_ENDINGS = {"useragent": "agent", "referer": "referrer", "referrer": "referrer"}
_PUNCTUATION = re.compile(r"[^a-z0-9]")
_NOT_THE_REQUEST = re.compile(r"upstream|origin\b|backend|resp_?headers|response\.headers|^agent\.", re.I)
_NUMBER = re.compile(r"\d{9,19}(?:\.\d+)?", re.ASCII)
_STATUS = re.compile(r"\d{1,3}", re.ASCII)
_CLOCK = re.compile(r"\d\d:\d\d:\d\d(?:\.\d+)?", re.ASCII)
_UNRANKED, _LONGEST_NAME = 100, 100

Positions = dict[str, list[int]]


def meaning_of(name: str) -> tuple[str, int] | None:
    """And a rank, which is lowest for the surest spelling. Dots part the names of nested fields."""
    if len(name) > _LONGEST_NAME:
        return None
    plain = _PUNCTUATION.sub("", name.lower())
    if plain in _MEANINGS:
        return _MEANINGS[plain]
    if _NOT_THE_REQUEST.search(name):
        return None
    if "." in name and (inner := meaning_of(name.partition(".")[2])):
        return inner[0], inner[1] + _UNRANKED
    return next(((meaning, _UNRANKED) for end, meaning in _ENDINGS.items() if plain.endswith(end)), None)


def positions_of(names: Sequence[str]) -> Positions:
    """For each meaning, the fields that may have it, the best first."""
    positions: Positions = {}
    known = sorted((found, at) for at, name in enumerate(names) if (found := meaning_of(name)))
    for (meaning, _), at in known:
        positions.setdefault(meaning, []).append(at)
    return positions


def lacking(meanings: Mapping[str, object]) -> str:
    """Names what a request cannot do without, if any of it is missing."""
    needs = {
        "time": {"time", "date"},
        "path": {"request", "target", "path"},
        "method": {"request", "method"},
        "status": {"status"},
    }
    return " or ".join(name for name, any_of in needs.items() if any_of.isdisjoint(meanings))


def values_at(positions: Positions, fields: Sequence[str]) -> dict[str, str]:
    """By meaning. A dash is an empty value."""
    values = {}
    for meaning, candidates in positions.items():
        values[meaning] = ""
        for at in candidates:
            if fields[at] not in ("-", ""):
                values[meaning] = fields[at]
                break
    return values


def line_of(values: Mapping[str, str]) -> Line:
    get = values.get
    method, target = get("method", ""), get("target", "")
    request, path = get("request", ""), get("path", "")
    if " " in request:  # It is what the client asked for, where a path may have been rewritten.
        method, target = method_and_target(request)
    else:
        target = unescaped(target or path or request)
    if "?" not in target and (query := get("query", "").removeprefix("?")):
        target = f"{target}?{query}"
    status = values["status"].removesuffix(".0") or "0"
    if not _STATUS.fullmatch(status):
        raise Malformed("its status is not a number")
    not_opened, signs = headers.judged(values)
    return Line(
        _time(get("date", ""), get("time", "")),
        method.strip().upper(),  # Log shippers may write it in lower case.
        target,
        int(status),
        ",".join(filter(None, (get("forwarded"), get("client")))),
        get("agent"),
        get("referrer"),
        get("host", ""),
        not_opened,
        signs if get("user", "") in ("", '""') else signs | HitFlag.TRUSTED,
    )


def decode_w3c(values: dict[str, str]) -> None:
    """IIS writes a space as a plus. CloudFront escapes it, in older logs twice."""
    if agent := values.get("agent"):
        if "%20" in agent or "%2520" in agent:
            values["agent"] = unquote(unquote(agent))
        elif " " not in agent:
            values["agent"] = agent.replace("+", " ")
    if forwarded := values.get("forwarded"):
        values["forwarded"] = unquote(forwarded).replace("+", " ").replace("\\x20", " ")


def _time(date: str, time: str) -> float:
    if date and _CLOCK.fullmatch(time):
        return timestamp(f"{date[:20]}T{time[:20]}Z")  # W3C logs are in UTC.
    text = (time or date).strip("[]")[:60]
    return since_1970(float(text)) if _NUMBER.fullmatch(text) else timestamp(text)
