"""The process that prints a release's public API."""

import json

import django

if __name__ == "__main__":
    django.setup()
    from tests.releases.surface import describe

    print(json.dumps(describe()))
