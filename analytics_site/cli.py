"""The `tallyboard` command, which is also manage.py."""

import os
import sys
from importlib.metadata import version

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line


def main() -> None:
    if sys.argv[1:] in (["--version"], ["version"]):  # Django would give its own.
        print(version("tallyboard"))
        return
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "analytics_site.settings")
    try:
        execute_from_command_line()
    except ImproperlyConfigured as error:
        sys.exit(str(error))
