"""A made-up product's website: its pages, and how its visitors arrive. Each number is a relative weight."""

from collections.abc import Mapping
from itertools import accumulate
from random import Random
from typing import Generic, TypeVar

T = TypeVar("T")


class Weighted(Generic[T]):
    def __init__(self, weights: Mapping[T, float]) -> None:
        self._values, self._sums = list(weights), list(accumulate(weights.values()))

    def pick(self, rng: Random) -> T:
        return rng.choices(self._values, cum_weights=self._sums)[0]


def _long_tail(route: str, slugs: str, weight: float) -> dict[tuple[str, str], float]:
    return {
        (route.replace("<slug>", slug), route): weight / rank for rank, slug in enumerate(slugs.split(), 1)
    }


_POSTS = (
    "offline-first-sync launch-week keyboard-shortcuts plain-text-forever leaving-the-cloud search-in-5-ms "
    "year-in-review end-to-end-encryption backlinks-explained designing-dark-mode a-faster-editor team-spaces"
)
_GUIDES = (
    "getting-started install sync import-export templates api shortcuts sharing billing self-hosting plugins"
)
_FIXED = {"/": 30, "/pricing/": 12, "/features/": 8, "/download/": 6, "/changelog/": 3, "/about/": 1.5}

# A page and its route.
PUBLIC_PAGES = Weighted(
    {(page, page): weight for page, weight in _FIXED.items()}
    | _long_tail("/blog/<slug>/", _POSTS, 9)
    | _long_tail("/docs/<slug>/", _GUIDES, 7)
)
MEMBER_PAGES = Weighted(
    {(page, page): weight for page, weight in {"/app/": 10, "/app/search/": 4, "/account/": 1}.items()}
    | _long_tail("/app/<slug>/", "inbox today projects archive", 5)
    | _long_tail("/docs/<slug>/", _GUIDES, 0.6)
)
TYPICAL_SECONDS = {
    "/app/search/": 0.21,
    "/app/<slug>/": 0.09,
    "/account/": 0.06,
    "/app/": 0.05,
    "/pricing/": 0.02,
}

# A referrer and a query string.
ARRIVALS = Weighted(
    {
        ("", ""): 27,
        ("https://www.google.com/", ""): 30,
        ("https://github.com/topics/notes", ""): 8,
        ("https://chatgpt.com/", ""): 5,
        ("https://www.reddit.com/r/productivity/", ""): 4.5,
        ("https://duckduckgo.com/", ""): 4,
        ("https://news.ycombinator.com/", ""): 2.5,
        ("https://www.bing.com/", ""): 2,
        ("https://bsky.app/", ""): 1.7,
        ("https://www.perplexity.ai/", ""): 1.2,
        ("https://tools.example.org/best-note-apps", ""): 1,
        ("", "utm_source=newsletter&utm_medium=email&utm_campaign=monthly-digest"): 4,
        ("", "utm_source=newsletter&utm_medium=email&utm_campaign=welcome"): 1.5,
        ("https://www.google.com/", "utm_source=google&utm_medium=cpc&utm_campaign=teams"): 3,
        ("https://www.linkedin.com/", "utm_source=linkedin&utm_medium=social&utm_campaign=launch-week"): 1.5,
    }
)
RETURNS = Weighted({("", ""): 12, ("https://www.google.com/", ""): 2, ("https://mail.google.com/", ""): 1})

_BLINK = "AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0"
_WEBKIT = "AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5"
_WINDOWS, _MAC = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64)",
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)",
)
AGENTS = Weighted(
    {
        f"{_WINDOWS} {_BLINK} Safari/537.36": 26,
        f"{_MAC} {_BLINK} Safari/537.36": 15,
        f"Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) {_WEBKIT} Mobile/15E148 Safari/604.1": 17,
        f"Mozilla/5.0 (Linux; Android 10; K) {_BLINK} Mobile Safari/537.36": 14,
        f"{_MAC} {_WEBKIT} Safari/605.1.15": 8,
        f"{_WINDOWS} {_BLINK} Safari/537.36 Edg/140.0.0.0": 6,
        "Mozilla/5.0 (X11; Linux x86_64; rv:142.0) Gecko/20100101 Firefox/142.0": 5,
        "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:142.0) Gecko/20100101 Firefox/142.0": 4,
        f"Mozilla/5.0 (iPad; CPU OS 18_5 like Mac OS X) {_WEBKIT} Mobile/15E148 Safari/604.1": 2.5,
        f"Mozilla/5.0 (Linux; Android 14; K) {_BLINK} SamsungBrowser/28.0 Mobile Safari/537.36": 1.5,
        f"{_WINDOWS} {_BLINK} Safari/537.36 OPR/122.0.0.0": 1,
    }
)
BOTS = Weighted(
    {
        f"Mozilla/5.0 (compatible; {name}/2.1)": weight
        for name, weight in {
            "Googlebot": 9,
            "GPTBot": 7,
            "ClaudeBot": 5,
            "bingbot": 4,
            "AhrefsBot": 3,
        }.items()
    }
    | {"curl/8.5.0": 1}
)
COUNTRIES = Weighted(
    {
        "US": 28,
        "DE": 12,
        "GB": 9,
        "IN": 7,
        "FR": 5.5,
        "CA": 4.5,
        "BR": 4,
        "NL": 3.5,
        "JP": 3,
        "SE": 2.5,
        "AU": 2,
        "PL": 2,
    }
)
HOURS = Weighted(
    dict(enumerate([3, 2, 2, 2, 2, 3, 4, 6, 8, 10, 11, 10, 10, 11, 12, 13, 12, 10, 9, 8, 8, 7, 5, 4]))
)
MISSING = Weighted(
    {
        ("/docs/sync-setup/", "https://github.com/topics/notes"): 5,
        ("/blog/launch/", "https://tools.example.org/best-note-apps"): 3,
        ("/pricing-2024/", "https://www.google.com/"): 2,
        ("/careers/", ""): 1,
    }
)
PLANS = Weighted({("personal", 48): 6, ("pro", 96): 3, ("team", 480): 1})
