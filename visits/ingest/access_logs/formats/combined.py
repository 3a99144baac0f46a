"""The common and combined formats, with whatever servers put before, between and after their fields."""

import re

from tallyboard.addresses import canonical
from visits.hits import HitFlag
from visits.ingest.access_logs.lines import QUOTED, Line, Malformed, method_and_target, new_line, timestamp

# Most lines of most logs, which are worth a short way.
_PLAIN = r'([^ ]++) - - \[([^\]]{{20,40}}+)\] {request} (\d{{3}}) (?:\d++|-) {quoted} {quoted}(?: "-")?'
_ANY_PLAIN = re.compile(_PLAIN.format(request=f"(){QUOTED}", quoted=QUOTED), re.ASCII)
# For a line without a backslash. It takes half the time.
_USUAL = re.compile(
    _PLAIN.format(request=r'"([A-Z]++) (/[^ "]*+) HTTP/[\d.]++"', quoted='"([^"]*+)"'), re.ASCII
)
_MIDDLE = re.compile(rf"\[([^\]]{{20,40}}+)\]\s++{QUOTED}\s++(\d{{3}})\s++(?:\d++|-)(?=\s|$)", re.ASCII)
_QUOTED = re.compile(rf'(?<!\S){QUOTED}|(?<==){QUOTED}|(?<![^\s=])"')
_HOST = re.compile(r"[\w.-]+(?::\d+)?|\[[\da-f:]+\](?::\d+)?")
_URL = re.compile(r"[a-z][\w+.-]{1,30}://", re.I)
_BROWSER = "Mozilla/"
_NOTHING = ("-", "")


def parse_plain(text: str) -> Line | None:
    """None unless the line is exactly in the combined format, and names no user."""
    found = ("\\" not in text and _USUAL.fullmatch(text)) or _ANY_PLAIN.fullmatch(text)
    if found is None:
        return None
    client, time, method, target, status, referrer, agent = found.groups()
    if referrer == "-":
        referrer = ""
    elif referrer[:4] != "http":
        return None
    if not method:
        method, target = method_and_target(target)
    agent = "" if agent == "-" else agent
    return new_line((timestamp(time), method, target, int(status), client, agent, referrer, "", None, 0))


def parse_combined(text: str) -> Line | None:
    """None if the line is not of this family."""
    found = _MIDDLE.search(text)
    if found is None or not (before := _without_prefix(text[: found.start()].replace(", ", ",").split())):
        return None
    time, request, status = found.groups()
    at = _position_of_client(before)
    referrer, agent, forwarded = _headers(text[found.end() :])
    return Line(
        timestamp(time),
        *method_and_target(request),
        int(status),
        f"{forwarded},{before[at]}" if forwarded else before[at],
        "" if agent == "-" else agent,
        "" if referrer == "-" else referrer,
        _virtual_host(before[:at]),
        signs=HitFlag.TRUSTED if len(before) > at + 2 and before[-1] not in ("-", '""') else 0,
    )


def _without_prefix(words: list[str]) -> list[str]:
    """Compose's ends in a bar and syslog's in a colon. It may hold the address of the machine that logged."""
    for at in range(len(words) - 4, -1, -1):
        if words[at].endswith(("|", ":")) and not words[at].endswith("::"):
            return words[at + 1 :]
    return words


def _virtual_host(words: list[str]) -> str:
    """Of those before the client. A plain word may also be a container's name, a stream's or a log level."""
    if not (words and _HOST.fullmatch(word := words[-1])):
        return ""
    return word if "." in word or ":" in word or (len(words) == 1 and word.islower()) else ""


def _position_of_client(words: list[str]) -> int:
    """A prefix and a virtual host may come before it. An identity and a user, with spaces, come after."""
    candidates = range(len(words) - 3, -1, -1)
    for at in candidates:
        if canonical(words[at].rpartition(",")[2]):
            return at
    return next((at for at in candidates if words[at + 1] == "-"), max(0, len(words) - 3))


def _headers(rest: str) -> tuple[str | None, str | None, str]:
    """The referrer, user agent and forwarded addresses, among whatever follows the size."""
    fields = []
    for found in _QUOTED.finditer(rest):
        if found.lastindex is None:
            raise Malformed("cut short")
        fields.append(found[found.lastindex])
    at = next((at for at, field in enumerate(fields) if field.startswith(_BROWSER)), None)
    if at is None:
        if len(fields) < 2:
            if _BROWSER in rest:
                raise Malformed("its user agent is not in quotes, so it needs --format")
            if fields and (_URL.match(fields[0]) or rest.lstrip()[0] == '"'):
                raise Malformed("cut short, or it needs --format")
            return None, None, ""
        at = _position_of_other_agent(fields)
    near = fields[:at] or fields[1:2]
    referrer = next(filter(_URL.match, reversed(near)), fields[0] if at == 1 else "" if near else None)
    if referrer is None:  # The agent is the only field in quotes.
        referrer = next(filter(_URL.match, rest.partition('"')[0].split()), None)
    return referrer, fields[at], next(filter(_is_forwarded, fields[at + 1 :]), "")


def _position_of_other_agent(fields: list[str]) -> int:
    """It follows what can be a referrer, and is no URL itself."""
    for at in range(1, len(fields)):
        if (fields[at - 1] in _NOTHING or _URL.match(fields[at - 1])) and not _URL.match(fields[at]):
            return at
    return 0 if _URL.match(fields[1]) and not _URL.match(fields[0]) and fields[0] != "-" else 1


def _is_forwarded(field: str) -> bool:
    """An address with a port is more likely that of the server behind."""
    last = field.rpartition(",")[2]
    return last.count(":") != 1 and bool(canonical(last))
