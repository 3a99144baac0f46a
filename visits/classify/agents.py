"""User agents: a bot's name, or a person's device, browser and operating system."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

import ua_parser
from crawlerdetect import CrawlerDetect

from visits.classify.text import printable
from visits.hits import Software

# Longer than any real browser's. It bounds crawlerdetect, whose time is quadratic.
LONGEST_AGENT = 512

AI_CRAWLER, BOT = "AI crawlers", "Bots"

_BUILD_NUMBER = re.compile(r"/\d+\.\d+\.\d+\.\d+")
_LONG_WORD = re.compile(r"[\w.-]{80}")
# Bots give a way to reach their owner, or say what they do. Browsers do neither.
_SELF_DESCRIBED = re.compile(
    r"https?://|www\.|\w@\w|\w\.(?:com|net|org|io|ai)/|compatible(?!; (?:MSIE|Konqueror))"
    r"|scan|scrap|crawl|spider|monitor|synthetic|preview|verif|check|fetch|agent\b|-user/"
    r"|headless|playwright|puppeteer|selenium|webdriver|lighthouse",
    re.IGNORECASE,
)
_AI_CRAWLER = re.compile(
    r"GPTBot|ChatGPT-\w+|OAI-\w+|Claude[\w-]+|anthropic-ai|Perplexity[\w-]+|CCBot|Bytespider|Amazonbot"
    r"|meta-external\w+|cohere-[\w-]+|MistralAI-\w+|DuckAssistBot|YouBot|Diffbot|AI2Bot|Timpibot"
    r"|Google-CloudVertexBot|GoogleAgent-\w+|Gemini-[\w-]+|DeepSeekBot|Applebot-Extended|Manus-User",
    re.IGNORECASE,
)
_PRODUCT = re.compile(r"compatible; ?(?!MSIE)([A-Za-z][\w .-]{1,39})|^(?!Mozilla)([A-Za-z][\w.-]{1,39})")
_TABLET = re.compile(r"iPad|Tablet|Kindle|Silk/|PlayBook|Android(?!.*(?:Mobi|Opera Mini))")
_MOBILE = re.compile(r"Mobi|iPhone|iPod|Android|Phone|Opera Mini|BlackBerry|Symbian|MIDP")
_TELEVISION = re.compile(r"Smart-?TV|Web0S|HbbTV|Android ?TV|GoogleTV|CrKey|PlayStation|Xbox|Nintendo", re.I)


class Agent(NamedTuple):
    software: Software
    bot: tuple[str, str] | None = None  # Why it is left out, and its name.


@lru_cache(maxsize=16_384)
def classify_agent(agent: str) -> Agent:
    """`agent` must be cut to LONGEST_AGENT, which bounds the cache."""
    # Most distinct agents differ only in a build number, and the full test takes half a millisecond.
    return _classify(_BUILD_NUMBER.sub("/100.0.0.0", printable(agent, LONGEST_AGENT)))


@lru_cache(maxsize=16_384)
def _classify(agent: str) -> Agent:
    if not agent:
        return Agent(Software(), (BOT, "(no user agent)"))
    if _LONG_WORD.search(agent):
        return Agent(Software(), (BOT, "(unnamed)"))
    parsed = ua_parser.parse(agent)
    browser = parsed.user_agent.family[:40] if parsed.user_agent else ""
    software = Software(_device(agent), browser, parsed.os.family[:40] if parsed.os else "")
    if ai := _AI_CRAWLER.search(agent):
        return Agent(software, (AI_CRAWLER, ai[0][:40]))
    if parsed.device and parsed.device.family == "Spider" and browser:
        return Agent(software, (BOT, browser))
    if browser and not _SELF_DESCRIBED.search(agent) and not _detector().is_crawler(agent):
        return Agent(software)
    product = _PRODUCT.search(agent)
    name = (product[1] or product[2]) if product else browser if "Headless" in browser else "(unnamed)"
    return Agent(software, (BOT, name.strip()))


def _device(agent: str) -> str:
    if _TELEVISION.search(agent):
        return "TV"
    if _TABLET.search(agent) and "Windows NT" not in agent:
        return "Tablet"
    return "Mobile" if _MOBILE.search(agent) else "Desktop"


@cache
def _detector() -> CrawlerDetect:
    return CrawlerDetect()
