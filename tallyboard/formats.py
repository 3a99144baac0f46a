"""The version of everything that Tallyboard stores outside SQL: Redis keys, spool files and backups."""

from tallyboard.errors import NewerFormat

FORMAT = 1


def require_readable(version: int, what: str) -> None:
    if version > FORMAT:
        raise NewerFormat(
            f"{what} is in format {version}, but this release reads up to format {FORMAT}. "
            "Upgrade Tallyboard."
        )
