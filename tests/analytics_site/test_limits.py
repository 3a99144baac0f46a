"""Goes past each kind of limit in docs/limits.md, in real processes under a cap on memory."""

import gzip
import json
import sys
from contextlib import closing, suppress
from datetime import date, timedelta
from html import unescape
from http.client import HTTPConnection
from itertools import chain, repeat

import pytest

from tests.support.stocked_site import MEMORY, stocked_site
from tests.support.traffic import FIREFOX

pytestmark = pytest.mark.own_servers

MB = 2**20
SITE, BOARD = "/analytics/api/sites/default", "/boards/api/boards/one"
WRITES = [f"{SITE}/segment/add?name=one", f"{BOARD}/scores"]
SEGMENT_FORM = "/analytics/segment/change/?name=one"
RATE = 200
LOG_LINE = f'192.0.2.1 - - [01/Jun/2025:12:00:00 +0000] "GET / HTTP/1.1" 200 5 "-" "{FIREFOX}"\n'.encode()


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limited")
    with stocked_site(folder, TALLYBOARD_API_REQUESTS_PER_MINUTE=str(RATE)) as site, site.running():
        yield site


@pytest.fixture
def site(served):
    """Also checks that segments, users and boards are left as they were, and that no worker failed."""

    def stored():
        keys = chain.from_iterable(served.redis.keys(f"*{kind}*") for kind in ("segment", "user", "{board:"))
        return {key: served.redis.dump(key) for key in keys}

    before = stored()
    yield served
    assert before
    assert stored() == before
    assert "MemoryError" not in served.log.read_text()


def ask(site, path, body=None, **headers):
    """The status and text. A body that is an iterator goes in chunks, unless it has a length."""
    headers = {**site.headers[path.split("/")[1] if "/api/" in path else "owner"], **headers}
    with closing(HTTPConnection("127.0.0.1", site.port, timeout=60)) as connection:
        with suppress(ConnectionError):  # The server may refuse before it has heard everything.
            connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        return response.status, unescape(response.read().decode())


def upload(site, path, pieces, size):
    start = b'--edge\r\nContent-Disposition: form-data; name="board"\r\n\r\none\r\n'
    start += b'--edge\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n'
    end = b"\r\n--edge--\r\n"
    headers = {
        "Content-Type": "multipart/form-data; boundary=edge",
        "Content-Length": size + len(start + end),
    }
    return ask(site, path, chain([start], pieces, [end]), **headers)


def picks(name, count):
    days = (date(2024, 1, 1) + timedelta(days) for days in range(count))
    return "&".join(f"day={day}" if name == "day" else f"hour={day}.23" for day in days)


def assert_refused(answer, status, cause):
    assert (answer[0], cause in answer[1]) == (status, True), answer[1][-2000:]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces it")
def test_the_cap_on_memory_holds(site):
    assert "MemoryError" in site.manage("shell", "-c", f"bytearray({MEMORY})", check=False).stderr


AGES = "from=1971-01-01&to=2199-12-31"
ADDRESSES = {
    "days on a page": (f"/analytics/?{AGES}", 400, "at most 7,400 days"),
    "days in a report": (f"{SITE}/report?{AGES}", 400, "at most 7,400 days"),
    "days of events": (f"{SITE}/events?{AGES}", 400, "at most 7,400 days"),
    "days by the hour": (f"{SITE}/report?period=90d&interval=hour", 400, "at most 31 days"),
    "steps": (f"{SITE}/engagement?from=2020-01-01&to=2025-01-01", 400, "The limit is 400"),
    "cohorts": (f"{SITE}/retention?periods=37", 422, "less than or equal to 36"),
    "days to combine": (f"/analytics/combine/?{picks('day', 401)}", 400, "Pick at most 400"),
    "hours to combine": (f"/analytics/combine/?{picks('hour', 401)}", 400, "Pick at most 400"),
    "filters": (f"{SITE}/report?" + "&".join(f"page=/{n}" for n in range(51)), 400, "at most 50 values"),
    "tags": (f"{BOARD}/top?" + "&".join(f"tag=country:{n}" for n in range(51)), 400, "at most 50 tags"),
    "rows": (f"{SITE}/tables/page?limit=10001", 422, "less than or equal to 10000"),
    "users": (f"{SITE}/segment/users?name=one&limit=10001", 422, "less than or equal to 10000"),
    "events": (f"{SITE}/event/log?name=one&limit=1001", 422, "less than or equal to 1000"),
    "entries": (f"{BOARD}/top?limit={10**30}", 422, "less than or equal to 1000"),
    "parameters of a page": ("/boards/one/?" + "a&" * 1001, 400, "at most 1,000 fields"),
    "parameters of the API": (f"{BOARD}/friends?" + "a&" * 1001, 400, "at most 1,000 fields"),
    "address": ("/boards/?" + "a" * 8190, 414, "Request Line is too large"),
}


@pytest.mark.parametrize("case", ADDRESSES)
def test_an_address_that_asks_too_much_is_refused(site, case):
    path, status, cause = ADDRESSES[case]
    assert_refused(ask(site, path), status, cause)


@pytest.mark.parametrize(
    "path",
    [
        f"/analytics/combine/?{picks('day', 400)}",
        f"/analytics/combine/?{picks('hour', 400)}",
        "/analytics/?from=2020-01-01&to=2030-02-16&interval=day&compare=period",
        f"{SITE}/retention?periods=36&unit=month",
    ],
    ids=["days", "hours", "range", "cohorts"],
)
def test_the_limit_itself_can_be_reached(served, path):
    assert ask(served, path)[0] == 200


BODIES = {
    "conditions": (f"{SITE}/query/count", {"parts": [{"kind": "everyone"}] * 7}, 422, "at most 6 items"),
    "users": (WRITES[0], {"user_ids": list(range(10_001))}, 422, "at most 10000 items"),
    "scores": (f"{BOARD}/scores/bulk", {"scores": [{"player": 1, "score": 9}] * 1001}, 422, "at most 1000"),
    "id": (WRITES[1], {"player": "x" * 900_000, "score": 9}, 400, "1 to 100 characters"),
    "score": (WRITES[1], {"player": "x", "score": "1e999999999"}, 400, "1e999999999"),
}


@pytest.mark.parametrize("case", BODIES)
def test_a_body_that_asks_too_much_is_refused(site, case):
    path, body, status, cause = BODIES[case]
    assert_refused(ask(site, path, json.dumps(body)), status, cause)


@pytest.mark.parametrize("path", WRITES)
@pytest.mark.parametrize("headers", [{"Content-Length": 1024 * MB}, {}], ids=["length", "chunks"])
def test_a_huge_body_is_refused(site, path, headers):
    assert_refused(ask(site, path, repeat(b" " * MB, 1024), **headers), 413, "1,048,576 bytes")


def test_a_small_body_may_come_in_chunks(site):
    chunks = iter([b'{"parts": [{"kind": "segment",', b' "name": "one"}]}'])
    assert ask(site, f"{SITE}/query/count", chunks) == (200, '{"users": 2}')


def test_chunks_are_bounded_under_uvicorn_too(tmp_path):
    with stocked_site(tmp_path) as site, site.uvicorn():
        test_a_small_body_may_come_in_chunks(site)
        assert_refused(ask(site, WRITES[1], repeat(b" " * MB, 20)), 413, "1,048,576 bytes")


def test_a_server_that_cannot_pass_chunks_on_asks_for_a_length(tmp_path):
    with (
        stocked_site(tmp_path) as site,
        site.running("manage.py", "runserver", "--noreload", f"127.0.0.1:{site.port}"),
    ):
        assert_refused(
            ask(site, WRITES[1], b"2\r\n{}\r\n0\r\n\r\n", **{"Transfer-Encoding": "chunked"}),
            411,
            "Content-Length",
        )


@pytest.mark.parametrize("path", WRITES)
def test_deeply_nested_json_is_refused(site, path):
    assert_refused(ask(site, path, "[" * 500_000), 400, "nested too deeply")
    # These are parsed, so they reach the code that checks and quotes values.
    for depth in (300, 900):
        nest = "[" * depth + "]" * depth
        for body in (
            f'{{"user_ids": {nest}}}',
            f'{{"player": 1, "score": {nest}, "attributes": {{"a": {nest}}}}}',
        ):
            assert ask(site, path, body)[0] in (400, 422)


def test_a_huge_form_is_refused(site):
    headers = {"Content-Type": "application/x-www-form-urlencoded", "Content-Length": 1024 * MB}
    assert_refused(ask(site, SEGMENT_FORM, repeat(b"a" * MB, 1024), **headers), 413, "2.5 MB of text")


@pytest.mark.parametrize(
    ("path", "piece", "megabytes", "status", "cause"),
    [
        (SEGMENT_FORM, b"1\n", 4096, 413, "larger than 100 MB"),
        (SEGMENT_FORM, b"1\n", 20, 400, "more than 2,000,000 lines"),
        ("/admin/leaderboard/board/import/", b"1\n", 20, 200, "larger than 1.5 MB"),
    ],
)
def test_a_huge_upload_is_refused(site, path, piece, megabytes, status, cause):
    assert_refused(upload(site, path, repeat(piece * (MB // 2), megabytes), megabytes * MB), status, cause)


def test_the_largest_upload_of_bad_rows_is_explained_within_the_cap(site):
    content = b"player,score\n" + b"a\n" * 749_000
    answer = upload(site, "/admin/leaderboard/board/import/", [content], len(content))
    assert_refused(answer, 200, "Line 2: The score is missing")


@pytest.mark.parametrize(
    ("columns", "piece", "megabytes", "cause"),
    [
        (2, b"a,1\n", 101, "larger than 100 MB"),
        (2, b"a,1\n", 99, "more than 2,000,000 lines"),
        (2, b",", 99, "Line 2 starts a row of more than 100,000 characters"),
        (2, b'"\n",', 7, "Line 2 starts a row of more than 100,000 characters"),
        (500, b"a,1\n", 1, "more than 20,000,000 cells"),
    ],
)
def test_a_score_file_of_any_shape_is_refused_within_the_cap(
    site, tmp_path, columns, piece, megabytes, cause
):
    header = ",".join(["player", "score", *map(str, range(columns - 2))])
    path = tmp_path / "scores.csv"
    path.write_bytes(f"{header}\n".encode() + piece * (megabytes * MB // len(piece)))
    done = site.manage("import_scores", "one", path, check=False)
    path.unlink()
    assert (done.returncode, cause in done.stderr) == (1, True), done.stderr


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        ("Audience.any_of(Audience.of(n) for n in range(10**9))", "at most 1,000 parts"),
        ("reduce(lambda a, _: a | a, range(10**9), Audience.of(1))", "at most 1,000 parts"),
        ("reduce(lambda a, _: ~a, range(10**9), Audience.of(1))", "nested 100 deep"),
    ],
)
def test_an_endless_audience_is_refused(site, build, cause):
    code = f"from functools import reduce\nfrom visits.audiences import Audience\nlen({build})"
    assert cause in site.manage("shell", "--no-imports", "-c", f"exec({code!r}, {{}})", check=False).stderr


def test_a_log_line_larger_than_memory_is_skipped(site, tmp_path):
    """The second line is followed by another, and the last has no newline. Packed, they take 1 MB."""
    endless = gzip.compress(b"a" * MB) * (MEMORY // MB + 10)
    path = tmp_path / "access.log.gz"
    path.write_bytes(gzip.compress(LOG_LINE) + endless + gzip.compress(b"\n" + LOG_LINE) + endless)
    output = site.manage("import_log", path, "--site", "logs").stdout
    assert "2 counted as pageviews" in output
    assert all(f"line {number}: longer than 65,536 characters" in output for number in (2, 4))


def test_a_token_past_its_rate_is_refused_and_others_are_not(site):
    code = "from tallyboard.models import *; print(ApiToken(scope='board_write', target='one').issue())"
    hasty = {"Authorization": f"Bearer {site.manage('shell', '--no-imports', '-c', code).stdout.strip()}"}
    assert {ask(site, f"{BOARD}/top", **hasty)[0] for _ in range(RATE)} == {200}
    assert_refused(ask(site, WRITES[1], '{"player": 1, "score": 9}', **hasty), 429, "200 requests a minute")
    assert ask(site, f"{BOARD}/bans")[0] == 200
