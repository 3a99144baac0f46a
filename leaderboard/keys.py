"""Where a board's keys start. Only scripts touch them, so keys.lua spells the rest."""

from tallyboard.keys import namespace


def board_prefix(slug: str) -> str:
    return namespace(f"board:{slug}")


def history_prefix(slug: str) -> str:
    """A timeline with one topic for each player."""
    return board_prefix(slug) + "history:"
