import re
from urllib.parse import quote

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str, longest: int) -> str:
    """Trimmed, with control characters and lone surrogates percent-encoded."""
    return _UNPRINTABLE.sub(lambda found: quote(found[0], errors="surrogatepass"), text[:longest])[:longest]
