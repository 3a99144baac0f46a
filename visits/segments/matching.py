"""From what someone typed or uploaded to users' ids."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from email.utils import getaddresses

from more_itertools import chunked

from tallyboard import accounts
from tallyboard.errors import InvalidInput
from visits.counters.sites import Site
from visits.counters.users import IDS_A_PAGE, numbers_by_id
from visits.limits import LONGEST_USER_ID
from visits.values import user_text

LIKE_A_KEY = re.compile(r"[0-9]+|[0-9a-fA-F-]{32,36}")

_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(,[0-9]{3})+")


@dataclass
class Matches:
    ids: dict[str, list[str]] = field(default_factory=dict)  # For each text that stands for someone.
    by_name: int = 0  # How many of those were a username or an address.
    without_account: list[str] = field(default_factory=list)  # Well-formed ids that nobody has, or not yet.
    unmatched: list[str] = field(default_factory=list)


def match_users(site: Site, texts: Collection[str]) -> Matches:
    matches = Matches()
    for page in chunked(texts, IDS_A_PAGE):
        known = numbers_by_id(site, page)
        by_key = {} if site.is_synthetic else accounts.ids_by_key(page)
        names = [
            text for text in page if text not in by_key and not (text in known and LIKE_A_KEY.fullmatch(text))
        ]
        by_name = {} if site.is_synthetic else accounts.ids_by_name(names)
        for text in page:
            if text in by_name:
                matches.ids[text] = by_name[text]
                matches.by_name += 1
            elif text in known or text in by_key:
                matches.ids[text] = [text if text in known else by_key[text]]
            elif LIKE_A_KEY.fullmatch(text):
                matches.ids[text] = [text]
                matches.without_account.append(text)
            else:
                matches.unmatched.append(text)
    return matches


def split_typed(site: Site, typed: str) -> list[str]:
    """A line that stands for someone as it is stays whole. Any other may be a list."""
    lines = [user_text(line.replace("\t", " ").strip()) for line in _short_lines(typed)]
    whole = match_users(site, lines).ids
    return [text for line in lines for text in ([line] if line in whole else _split(line))]


def _short_lines(typed: str) -> list[str]:
    """A line too long to be one id is surely a list."""
    lines = filter(str.strip, typed.splitlines())
    return [part for line in lines for part in (_split(line) if len(line) > LONGEST_USER_ID else [line])]


def _split(line: str) -> list[str]:
    if _THOUSANDS.fullmatch(line):
        raise InvalidInput(f"“{line[:60]}” may be one number or several. Put each id on a line of its own.")
    if "<" in line and (addresses := [one for _, one in getaddresses([line]) if "@" in one]):
        return addresses
    parts = [part.strip() for part in re.split(r"[,;\t]", line) if part.strip()]
    are_words_ids = all(LIKE_A_KEY.fullmatch(word) or "@" in word for part in parts for word in part.split())
    return [word for part in parts for word in part.split()] if are_words_ids else parts
