"""The versions of what Tallyboard stores outside SQL.

Each kind has a number of its own, so that a change to one does not lock older workers out of the others.
A change to what is stored must raise its number, and keep reading the earlier ones.
"""

from typing import NamedTuple

from tallyboard.errors import NewerFormat


class Format(NamedTuple):
    name: str
    number: int

    def require_readable(self, stored: int, what: str) -> None:
        if stored > self.number:
            raise NewerFormat(
                f"{what} is in format {stored}, but this release reads up to {self.name} format "
                f"{self.number}. Upgrade Tallyboard."
            )


SITE = Format("site", 3)
BOARD = Format("board", 3)
JOURNAL = Format("journal", 3)
SPOOL = Format("spool", 2)
BACKUP = Format("backup", 2)

# A backup holds these as they were stored, so it says which it may have.
IN_REDIS = (SITE, BOARD, JOURNAL)
