from contextlib import nullcontext

import environ
import pytest
from django.contrib.auth.models import Permission
from django.core.cache import cache
from django.db import connections
from django.test import Client
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from tallyboard.redis.connection import get_redis
from tests.support.access_logs import run_import  # noqa: F401
from tests.support.browser import owner_page, page  # noqa: F401
from tests.support.certificate import certificate  # noqa: F401
from tests.support.mariadb import mariadb
from tests.support.postgres import postgres
from tests.support.redis_servers import Cluster, RedisServer
from visits.ingest.writer import writer

hypothesis_settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")

_SQL_FIXTURES = {"db", "transactional_db", "live_server", "django_db_setup", "database_server_url"}


def pytest_addoption(parser):
    parser.addoption("--cluster", action="store_true", help="run against a three-node Redis Cluster")
    parser.addoption("--postgres", action="store_true", help="run against PostgreSQL, and not SQLite")
    parser.addoption("--mariadb", action="store_true", help="run the tests that use SQL against MariaDB")


def pytest_configure(config):
    if config.getoption("--postgres") and config.getoption("--mariadb"):
        raise pytest.UsageError("Choose either --postgres or --mariadb.")


def pytest_collection_modifyitems(config, items):
    if any(map(config.getoption, ["--cluster", "--postgres", "--mariadb"])):
        config.hook.pytest_deselected(items=[item for item in items if not _is_affected(item)])
        items[:] = filter(_is_affected, items)


def _is_affected(item):
    """Return whether the test is worth running again on the servers that the flags chose."""
    if item.get_closest_marker("own_servers") or "page" in item.fixturenames:
        return False
    uses_sql = item.get_closest_marker("django_db") or _SQL_FIXTURES.intersection(item.fixturenames)
    return bool(uses_sql) or not item.config.getoption("--mariadb")


@pytest.fixture(scope="session")
def redis_server(request):
    with Cluster() if request.config.getoption("--cluster") else RedisServer() as server:
        yield server


@pytest.fixture(scope="session")
def database_server_url(request):
    """Yield the URL of the tests' own PostgreSQL or MariaDB server, or None on SQLite."""
    chosen = request.config.getoption
    with postgres() if chosen("--postgres") else mariadb() if chosen("--mariadb") else nullcontext() as url:
        yield url


@pytest.fixture(scope="session")
def django_db_modify_db_settings(database_server_url, django_db_modify_db_settings):
    if database_server_url:
        connections.settings["default"].update(environ.Env.db_url_config(database_server_url), OPTIONS={})
        connections.settings["default"]["TEST"]["NAME"] = None
        del connections["default"]


@pytest.fixture
def configure(settings):
    """Change TALLYBOARD settings for one test."""

    def change(**values):
        settings.TALLYBOARD = {**settings.TALLYBOARD, **values}

    return change


@pytest.fixture(autouse=True)
def redis(redis_server, configure, tmp_path):
    """An empty Redis for every test. The writer's thread sleeps, so hits arrive on `flush()`."""
    redis_server.flush()
    cache.clear()
    configure(REDIS_URL=redis_server.url, REDIS_TIMEOUT=20, DATA_DIR=tmp_path / "data", FLUSH_SECONDS=3600)
    writer.reset()
    yield get_redis()
    writer.reset()


@pytest.fixture
def awake_writer(transactional_db, configure):
    """Its threads commit on connections of their own, so a rollback would leave their rows to later tests."""
    configure(FLUSH_SECONDS=0.02)
    yield
    threads = list(writer._threads)
    writer.reset()
    for thread in threads:
        thread.join(20)


@pytest.fixture
def redis_down(configure, tmp_path):
    """Call it to point Tallyboard at a socket that nothing listens on."""
    return lambda: configure(REDIS_URL=f"unix://{tmp_path}/none.sock")


@pytest.fixture
def owner(django_user_model):
    return django_user_model.objects.create_superuser("owner", "owner@example.com", "password")


@pytest.fixture
def owner_client(owner):
    client = Client()
    client.force_login(owner)
    return client


@pytest.fixture
def staff_client(django_user_model):
    """Makes a signed-in client for a member of staff with just these permissions, as `app.codename`."""

    def make(*permissions):
        user = django_user_model.objects.create_user(
            f"staff-{django_user_model.objects.count()}", is_staff=True
        )
        for app, codename in (permission.split(".") for permission in permissions):
            user.user_permissions.add(Permission.objects.get(content_type__app_label=app, codename=codename))
        client = Client()
        client.force_login(user)
        return client

    return make
