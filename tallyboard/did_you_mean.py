"""Messages for text that matches none of the known names."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

_MOST_NAMED = 5


def nearest(name: str, names: Iterable[str]) -> str | None:
    """Another name that differs by no more than its case, its punctuation or a slip."""
    by_letters = {letters_of(one): one for one in names if one != name}
    found = get_close_matches(letters_of(name), by_letters, n=1, cutoff=0.8)
    return by_letters[found[0]] if found else None


def letters_of(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold()) or name


def no_such(noun: str, name: str, names: Iterable[str]) -> str:
    meant = nearest(name, names)
    return f"There is no {noun} {name[:100]!r}." + (f" Did you mean {meant!r}?" if meant else "")


def some_of(texts: Iterable[str]) -> str:
    """The first few, quoted, for a message."""
    listed = list(texts)
    rest = f" and {len(listed) - _MOST_NAMED:,} more" if len(listed) > _MOST_NAMED else ""
    return ", ".join(f"“{text[:60]}”" for text in listed[:_MOST_NAMED]) + rest
