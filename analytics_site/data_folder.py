"""The folder that holds the site's database, Redis files, spool and secret key."""

import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path

_PARENT = Path(__file__).resolve().parent.parent

# Set when the code runs from a clone, where templates and static files lie beside the packages.
CHECKOUT = _PARENT if (_PARENT / "templates" / "analytics_site").is_dir() else None


def prepare(chosen: str) -> Path:
    default = CHECKOUT / "data" if CHECKOUT else user_data_path("tallyboard")
    folder = Path(chosen).expanduser().resolve() if chosen else default
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(
            f"The data folder {folder} cannot be made: {error.strerror}. Set TALLYBOARD_DATA_DIR."
        ) from error
    return folder


def secret_key(folder: Path) -> str:
    path = folder / "secret-key"
    if not path.exists():
        # A link appears whole or not at all, so processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            path.hardlink_to(draft.name)
    return path.read_text().strip()
