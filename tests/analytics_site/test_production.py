"""What docs/production.md says, with real servers."""

import secrets
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from django.test import override_settings

from analytics_site.environment import email_settings
from tallyboard.errors import REDIS_ERRORS
from tallyboard.redis.connection import connect
from tests.support.certificate import tls_options
from tests.support.postgres import postgres
from tests.support.redis_servers import Cluster, RedisServer, Sentinel, free_port, wait_until
from tests.support.site_process import SiteProcess, shared_database_url
from tests.support.traffic import report
from visits.campaigns.sender import default_mailer
from visits.tracking import record_visit

pytestmark = pytest.mark.own_servers

MAKE_LINK = "from visits.models import ShareLink; print(ShareLink(name='x').issue())"


@pytest.mark.django_db(transaction=True)
def test_check_deploy_is_clean_and_plain_http_is_redirected(tmp_path, redis_server):
    site = SiteProcess(tmp_path, HTTPS="true", ALLOWED_HOSTS="127.0.0.1", REDIS_URL=redis_server.url)
    site.environment["DATABASE_URL"] = shared_database_url()
    assert "no issues (0 silenced)" in site.manage("check", "--deploy", "--fail-level", "WARNING").stdout
    with site.gunicorn():
        assert (site.get(), site.get("/health/")) == (301, 200)
        for address in ("192.0.2.1", "192.0.2.2"):
            assert site.get(**{"X-Forwarded-Proto": "https", "X-Forwarded-For": address}) == 200
    assert report().visitors == 2


def test_mail_is_configured_by_url():
    with override_settings(**email_settings("smtp+tls://me:p%40ss@mail.example.com:587")):
        mailer = default_mailer()
    assert (mailer.host, mailer.password, mailer.port) == ("mail.example.com", "p@ss", 587)
    assert (mailer.use_tls, mailer.timeout) == (True, 30)


@pytest.mark.django_db
@pytest.mark.parametrize("topology", ["", "+cluster", "+sentinel"])
def test_tls_with_a_user_and_a_password(topology, certificate, configure):
    port, options, path = free_port(), [], "0"
    if topology == "+cluster":
        options = ["--cluster-enabled", "yes", "--tls-cluster", "yes", "--cluster-port", free_port()]
    with ExitStack() as servers:
        server = servers.enter_context(
            RedisServer(*tls_options(certificate, port), *options, password="other")
        )
        server.client.execute_command("ACL SETUSER tally on >p@ss/word ~tally:* +@all -@admin")
        if topology == "+cluster":
            server.client.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
            wait_until(lambda: Cluster.is_ready(server), "the cluster to form")
        if topology == "+sentinel":
            watched, port, path = port, free_port(), "tally/0"
            servers.enter_context(
                Sentinel(watched, "other", *tls_options(certificate, port), password="watch")
            )
        url = f"rediss{topology}://tally:p%40ss%2Fword@127.0.0.1:{port}/{path}?"
        url += "sentinel_password=watch&" if topology == "+sentinel" else ""
        with pytest.raises(REDIS_ERRORS, match="certificate verify failed"):
            connect(url, 20).ping()
        configure(REDIS_URL=f"{url}ssl_ca_certs={certificate}")
        record_visit(user_id=1)
        assert report().pageviews == 1


@pytest.mark.django_db(transaction=True)
def test_a_cluster_that_is_down_at_the_start_gets_its_hits_later(configure, tmp_path):
    with Cluster() as cluster:
        for node in cluster.nodes:
            node.stop()
        site = SiteProcess(tmp_path, REDIS_URL=cluster.url, TALLYBOARD_DATA_DIR=str(tmp_path / "site"))
        site.environment["DATABASE_URL"] = shared_database_url()
        with site.gunicorn():
            assert site.get_many(30) == [200] * 30
            wait_until(site.spooled, "hits to reach the spool")
            for node in cluster.nodes:
                node.start()
            wait_until(lambda: not site.spooled(), "the spool to empty")
        configure(REDIS_URL=cluster.url)
        assert report().pageviews == 30


def test_two_web_hosts_on_postgresql_write_to_one_site_restored_from_sqlite(tmp_path, redis_server):
    shared = {"REDIS_URL": redis_server.url, "SECRET_KEY": secrets.token_urlsafe(50)}
    folders = [tmp_path / name for name in ("sqlite", "web-1", "web-2")]
    for folder in folders:
        folder.mkdir()
    old = SiteProcess(folders[0], **shared)
    old.manage("migrate")
    link = old.shell(MAKE_LINK)
    old.manage("backup", tmp_path / "backup")
    with postgres() as url:
        hosts = [SiteProcess(folder, DATABASE_URL=url, **shared) for folder in folders[1:]]
        hosts[0].manage("restore", tmp_path / "backup")
        later_link = hosts[1].shell(MAKE_LINK)  # Its id must not be that of the restored row.
        with hosts[0].gunicorn(), hosts[1].gunicorn(), ThreadPoolExecutor() as pool:
            assert list(pool.map(lambda host: host.get_many(100), hosts)) == [[200] * 100] * 2
            assert [hosts[1].get(f"/analytics/shared/{one}/") for one in (link, later_link)] == [200, 200]
        assert "Saved 2 rows" in hosts[0].manage("backup", tmp_path / "backup").stdout
        counted = hosts[1].report("--period", "all")
    assert (counted["pageviews"], counted["visits"], counted["visitors"]) == (200, 1, 1)
    assert not (folders[1] / "data" / "site.sqlite3").exists()


def test_no_secret_address_or_user_agent_reaches_the_log(tmp_path):
    with RedisServer(password="redis-password") as server:
        site = SiteProcess(tmp_path, REDIS_URL=server.url, SECRET_KEY="the-secret-key")
        site.manage("migrate")
        link = site.shell(MAKE_LINK)
        with site.running():
            server.stop()
            assert site.get(f"/analytics/shared/{link}/", **{"X-Forwarded-For": "192.0.2.1"}) == 503
            with socket.create_connection(("127.0.0.1", site.port)) as connection:
                connection.sendall(b"GET / HTTP/1.1\r\nUser-Agent Mozilla\r\n\r\n")
                assert b" 400 " in connection.recv(100)
            site.get()
    log = site.log.read_text().replace(f"http://127.0.0.1:{site.port}", "")
    for expected in ("/analytics/shared/tb_(hidden)/", "malformed request", "Redis cannot take hits"):
        assert expected in log
    for secret in (link, "redis-password", "the-secret-key", "127.0.0.1", "192.0.2.1", "Mozilla"):
        assert secret not in log


def test_a_command_sets_up_a_new_database_and_names_a_wrong_time_zone(tmp_path, redis_server):
    (scores := tmp_path / "scores.csv").write_text("player,score\nAna,60\n")
    site = SiteProcess(tmp_path, REDIS_URL=redis_server.url)
    assert "Scores imported: 1" in site.manage("import_scores", "arcade", scores).stdout
    refused = SiteProcess(tmp_path, TALLYBOARD_TIME_ZONE="Tokyo").manage("check", check=False)
    assert refused.stderr == "TALLYBOARD_TIME_ZONE must be like Asia/Tokyo, not 'Tokyo'.\n"
