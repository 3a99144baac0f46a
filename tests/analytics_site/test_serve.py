import os
import re
import signal
import stat

import pytest
from redis import Redis

from tests.support.redis_servers import wait_until
from tests.support.site_process import SiteProcess

pytestmark = pytest.mark.own_servers


def redis_socket(site):
    return site.folder / "data" / "redis.sock"


def test_sigterm_loses_no_pageview_of_two_workers(tmp_path):
    site = SiteProcess(tmp_path)
    with site.running():
        assert site.get_many(600) == [200] * 600
    assert not redis_socket(site).exists()
    report = site.report()
    assert (report["pageviews"], report["visits"], report["visitors"]) == (600, 1, 1)


def test_ctrl_c_stops_everything_and_the_password_is_shown_once(tmp_path):
    # Deep enough that the socket's path is too long to connect to directly.
    folder = tmp_path / ("deep" * 25)
    folder.mkdir()
    site = SiteProcess(folder)
    with site.running() as process:
        site.get_many(20)
        wait_until(lambda: site.report()["pageviews"] == 20, "a command to see the running site's data")
        site.get_many(30)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 0
    assert not redis_socket(site).exists()
    assert re.search(r"password \S{16}\n", site.log.read_text())
    assert "Traceback" not in site.log.read_text()
    assert stat.S_IMODE((folder / "data" / "secret-key").stat().st_mode) == 0o600

    with site.running():
        assert site.report()["pageviews"] == 50
    assert "password" not in site.log.read_text()


def test_the_private_redis_stops_when_its_last_user_is_killed(tmp_path):
    site = SiteProcess(tmp_path)
    with site.running() as process:
        assert redis_socket(site).exists()
        os.killpg(process.pid, signal.SIGKILL)
    assert wait_until(lambda: not redis_socket(site).exists(), "Redis to stop")


def test_the_private_redis_is_started_again_after_a_crash(tmp_path):
    site = SiteProcess(tmp_path)
    with site.running(), Redis(unix_socket_path=str(redis_socket(site))) as redis:
        os.kill(redis.info()["process_id"], signal.SIGKILL)
        assert site.get_many(50) == [200] * 50
        wait_until(lambda: redis.exists("tally:{default}:days") and not site.spooled(), "the hits to arrive")
    assert not redis_socket(site).exists()
    assert site.report()["pageviews"] == 50


def test_a_missing_redis_server_is_named(tmp_path):
    done = SiteProcess(tmp_path, PATH=str(tmp_path)).manage("check", check=False)
    assert done.returncode == 1
    assert done.stderr.startswith("No redis-server or valkey-server is on PATH")
