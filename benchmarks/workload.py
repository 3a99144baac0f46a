"""Synthetic traffic with the shape of a real site's. Peers import it, so it needs no package."""

from collections.abc import Iterator
from itertools import accumulate
from random import Random
from typing import NamedTuple

PAGES = [f"/articles/{number}/" for number in range(2000)]
USERS = 2000

_BLINK = "AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{major}.0.{build}.{patch}"
_AGENTS = [
    f"Mozilla/5.0 (Windows NT 10.0; Win64; x64) {_BLINK} Safari/537.36",
    f"Mozilla/5.0 (Linux; Android 14; Pixel {{model}}) {_BLINK} Mobile Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_{model} like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) "
    "Version/17.{model} Mobile/15E148 Safari/604.1",
    f"Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) {_BLINK} Safari/537.36",
    "Mozilla/5.0 (X11; Linux x86_64; rv:{major}.0) Gecko/20100101 Firefox/{major}.0",
    f"Mozilla/5.0 (Windows NT 10.0; Win64; x64) {_BLINK} Safari/537.36 Edg/{{major}}.0.0.0",
]
_REFERRERS = [
    "",
    "https://www.google.com/",
    *(f"https://{host}/" for host in ("t.co", "www.bing.com", "chatgpt.com", "github.com")),
    *(f"https://blog{number}.example.org/links" for number in range(200)),
]
_COUNTRIES = [first + second for first in "ABCDEFGH" for second in "AEIMRSTZ"]


class Visit(NamedTuple):
    address: str
    agent: str
    user: int  # 0 if not signed in.
    country: str
    referrer: str
    query: str
    pages: list[str]


class _Ranked:
    """Picks the n-th value 1/n as often as the first."""

    def __init__(self, values: list[str], rng: Random) -> None:
        self._values, self._rng = values, rng
        self._sums = list(accumulate(1 / rank for rank in range(1, len(values) + 1)))

    def pick(self, count: int = 1) -> list[str]:
        return self._rng.choices(self._values, cum_weights=self._sums, k=count)


def visits(seed: int = 0, users: int = USERS) -> Iterator[Visit]:
    """Without end. 2.5 pageviews a visit, a third signed in, and some thousands of user agents."""
    rng = Random(seed)
    agents = [
        rng.choice(_AGENTS).format(
            major=rng.randrange(120, 140),
            build=rng.randrange(6000, 7000),
            patch=rng.randrange(200),
            model=rng.randrange(9),
        )
        for _ in range(5000)
    ]
    agent, page, referrer, country = (
        _Ranked(values, rng) for values in (agents, PAGES, _REFERRERS, _COUNTRIES)
    )
    while True:
        views = 1
        while rng.random() < 0.6:
            views += 1
        yield Visit(
            f"10.{rng.randrange(16)}.{rng.randrange(256)}.{rng.randrange(256)}",
            agent.pick()[0],
            rng.randrange(1, users + 1) if rng.random() < 1 / 3 else 0,
            country.pick()[0],
            referrer.pick()[0],
            f"utm_source=news&utm_medium=email&utm_campaign=c{rng.randrange(20)}"
            if rng.random() < 0.1
            else "",
            page.pick(views),
        )


def pageviews(count: int, seed: int = 0, users: int = USERS) -> Iterator[tuple[Visit, str]]:
    """Thousands of visits go on at once, so that one visitor's hits seldom share a batch."""
    rng, source = Random(seed), visits(seed, users)
    going_on = [next(source) for _ in range(min(5000, count // 10 + 1))]
    for _ in range(count):
        visit = going_on[at := rng.randrange(len(going_on))]
        yield visit, visit.pages[0]
        rest = visit._replace(pages=visit.pages[1:], referrer="http://localhost/", query="")
        going_on[at] = rest if rest.pages else next(source)
