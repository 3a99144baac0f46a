"""The `tallyboard` command, which is also manage.py."""

import os
import sys

from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "analytics_site.settings")
    try:
        execute_from_command_line()
    except ImproperlyConfigured as error:
        sys.exit(str(error))
