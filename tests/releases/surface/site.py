"""Facts about commands, settings, environment variables, permissions, boards' rules and system checks."""

import os
import runpy
import tempfile
from functools import reduce
from importlib.util import find_spec
from operator import getitem
from unittest import mock

from django.apps import apps
from django.conf import settings
from django.core.checks import run_checks
from django.core.management import BaseCommand, get_commands, load_command_class
from django.test import override_settings
from django.urls import include, path, re_path

from tallyboard.conf import Config

_APPS = ("analytics_site", "tallyboard", "visits", "leaderboard")
_MIDDLEWARE = "visits.middleware.VisitMiddleware"

# A value for each variable, and the Django setting that shows it. Nothing connects to any of them.
_VARIABLES = {
    "ALLOWED_HOSTS": ("a.example,b.example", "ALLOWED_HOSTS"),
    "HTTPS": ("true", "SECURE_SSL_REDIRECT"),
    "HSTS_SECONDS": ("7", "SECURE_HSTS_SECONDS"),
    "SECRET_KEY": ("synthetic", "SECRET_KEY"),
    "REDIS_URL": ("unix:///nowhere?db=3", "TALLYBOARD.REDIS_URL"),
    "CACHE_URL": ("unix:///nowhere?db=9", "CACHES.default.LOCATION"),
    "DATABASE_URL": ("sqlite:////nowhere.sqlite3", "DATABASES.default.NAME"),
    "DEFAULT_FROM_EMAIL": ("shop@example.com", "DEFAULT_FROM_EMAIL"),
    "DEBUG": ("true", "DEBUG"),
    "TALLYBOARD_SITE": ("shop", "TALLYBOARD.SITE"),
    "TALLYBOARD_TIME_ZONE": ("Asia/Tokyo", "TIME_ZONE"),
    "TALLYBOARD_KEEP_DAYS": ('{"hours": 35}', "TALLYBOARD.KEEP_DAYS"),
}


def describe():
    return dict([*_commands(), *_settings(), *_variables(), *_permissions(), *_rules(), *_checks()])


def _commands():
    djangos = {action.dest for action in BaseCommand().create_parser("", "")._actions}
    for name, app in sorted(get_commands().items()):
        if app in _APPS:
            actions = load_command_class(app, name).create_parser("", name)._actions
            yield f"command {name}", list(flags([one for one in actions if one.dest not in djangos]))


def flags(actions):
    positional = [action for action in actions if not action.option_strings]
    for action in actions:
        for flag in action.option_strings or [f"argument {positional.index(action)}"]:
            yield f"{flag} takes {1 if action.nargs is None else action.nargs}"
            yield from (f"{flag} may be {choice}" for choice in action.choices or ())
            if action.required:
                yield f"requires {flag}"
            elif action.default is not None:
                yield f"{flag}={action.default!r}"


def _settings():
    for name, field in Config.model_fields.items():
        if hasattr(field.default, "model_dump"):
            facts = [f"{key}={value!r}" for key, value in field.default.model_dump().items()]
        else:
            facts = [] if field.default_factory else [f"default={field.default!r}"]
        yield f"setting {name.upper()}", facts + ["requires a value"] * field.is_required()


def _variables():
    given = {name: value for name, (value, _) in _VARIABLES.items()} | {"EMAIL_URL": "consolemail://"}
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, given, TALLYBOARD_DATA_DIR=folder),
    ):
        found = runpy.run_path(find_spec("analytics_site.settings").origin)
        if found["TALLYBOARD"]["DATA_DIR"].samefile(folder):
            yield "variable TALLYBOARD_DATA_DIR", []
    # Its setting depends on the version of Django.
    if "console" in str(found.get("MAILERS") or found.get("EMAIL_BACKEND")):
        yield "variable EMAIL_URL", []
    for name, (value, setting) in _VARIABLES.items():
        yield f"variable {name}", [f"{value} gives {setting}={reduce(getitem, setting.split('.'), found)!r}"]


def _permissions():
    for options in (model._meta for model in apps.get_models() if model._meta.app_label in _APPS):
        built_in = [f"{action}_{options.model_name}" for action in options.default_permissions]
        for codename in (*built_in, *dict(options.permissions)):
            yield f"permission {options.app_label}.{codename}", []


def _rules():
    """The keywords of `Leaderboard.create`."""
    for field in apps.get_model("leaderboard", "Board")._meta.fields:
        if field.editable and not field.primary_key:
            facts = [f"may be {value}" for value, _ in field.choices or ()]
            if field.has_default() and not callable(field.default):
                facts.append(f"default={field.default}")
            yield f"rule {field.name}", facts


def _checks():
    """Each id is provoked by the mistake that the manual gives for it."""
    ours, url = settings.TALLYBOARD, "unix:///nowhere?db=1"
    cache = {"default": {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": url}}
    mistakes = {
        "an unknown setting": {"TALLYBOARD": {**ours, "SIGHT": "shop"}},
        "an invalid setting": {"TALLYBOARD": {**ours, "QUEUE_SIZE": -1}},
        "a shared database": {"TALLYBOARD": {**ours, "REDIS_URL": url}, "CACHES": cache},
        "no middleware": {"MIDDLEWARE": []},
        "the middleware twice": {"MIDDLEWARE": [_MIDDLEWARE] * 2},
        "the middleware late": {"MIDDLEWARE": ["django.middleware.common.CommonMiddleware", _MIDDLEWARE]},
        "a catch-all first": {"ROOT_URLCONF": (re_path("", print), path("a/", include("visits.urls")))},
        "a hidden namespace": {
            "ROOT_URLCONF": (path("a/", include("visits.urls")), path("b/", include(([], "visits"))))
        },
        "a bad country database": {"TALLYBOARD": {**ours, "COUNTRY_DATABASE": __file__}},
        "a bad ASN database": {"TALLYBOARD": {**ours, "ASN_DATABASE": __file__}},
        "a city without a country": {"TALLYBOARD": {**ours, "CITY_HEADER": "CF-IPCity"}},
        "the archive off": {"TALLYBOARD": {**ours, "ARCHIVE": False}},
    }
    changes = {mistake: override_settings(**values) for mistake, values in mistakes.items()}
    changes["a folder that cannot be written"] = mock.patch(
        "os.access", return_value=False
    )  # Root always can.
    found = {}
    for mistake, change in changes.items():
        with change:
            for message in run_checks(tags=["tallyboard"]):
                found.setdefault(f"check {message.id}", []).append(f"reports {mistake}")
    return found.items()
