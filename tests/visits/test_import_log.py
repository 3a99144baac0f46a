import bz2
import gzip
import io
import lzma
import random
from contextlib import closing
from functools import partial

import pytest
import zstandard
from django.core.management import CommandError, call_command
from hypothesis import given, settings
from hypothesis import strategies as st

from tallyboard.errors import TallyboardError
from tests.support.access_logs import COMMON, SAMPLES, caddy, line
from tests.support.internals import open_site
from tests.support.traffic import GOOGLEBOT, report, table
from visits.ingest.access_logs.importer import LogImport
from visits.ingest.sender import BATCH_SIZE

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    "content",
    [
        line(),
        COMMON,
        f"example.com:443 {line()}",
        f"example.com {COMMON}",
        COMMON.replace("512", "-"),
        line().replace("- -", "- Jo Doe"),
        line().replace("\n", ' "203.0.113.1" 0.004\r\n'),
        line().replace("17/May/2015:00:00:00 +0000", "2015-05-17T02:00:00+02:00"),
        line().replace("17/May/2015:00:00:00 +0000", "16/MAY/2015:17:00:00 -0700"),
        line(path="http://example.com/?a=1"),
        line(referrer=r"https://example.org/\"quoted\""),
        "\ufeff\n\n" + line().rstrip(),
        gzip.compress(line().encode()),
        caddy(),
        caddy(ts="2015-05-17T00:00:00Z") + caddy(logger="tls"),
    ],
)
def test_every_format_gives_the_same_pageview(run_import, content):
    assert "0 malformed" in run_import(content)
    assert [(str(day.date), day.pageviews) for day in report().days] == [("2015-05-17", 1)]
    assert table("page") == {"/": 1}


def test_the_summary_accounts_for_every_line(run_import):
    lines = [
        line(1, "/a.html", 304),
        line(2, "/stra%C3%9Fe?utm_source=x", referrer="https://example.com/"),
        line(3, "/logo.png"),
        line(4, method="HEAD"),
        line(5, "/gone", 404),
        line(6, agent=GOOGLEBOT),
        line(7)[:70] + "\n",
        line(8).replace("May", "Mai"),
        "x" * 200_000 + "\n",
        line(9, "/pay", 502, method="POST"),
    ]
    printed = run_import(lines)
    assert "10 lines read 2 counted as pageviews of 'default', 2015-05-17 to 2015-05-17" in printed
    for part in (
        "1 skipped: not a page",
        "1 skipped: not a GET",
        "1 skipped: bots",
        "2 skipped: not answered 200",
    ):
        assert part in printed
    for part in ("3 malformed", "line 7: cut short", "line 8: its time", "line 9: longer than"):
        assert part in printed
    assert (set(table("page")), table("missing"), table("errors")) == (
        {"/a.html", "/straße"},
        {"/gone": 1},
        {"/pay": 1},
    )


def test_bots_can_be_included_later_without_doubling_people(run_import):
    lines = [line(1), line(2, agent=GOOGLEBOT)]
    run_import(lines)
    run_import(lines, "--include-bots")
    assert report().pageviews == 2


@pytest.mark.parametrize(
    "typed", ["example.com", "https://example.com", "HTTP://www.Example.com:8000/shop/", "*.example.com"]
)
def test_the_sites_own_host_is_not_a_source(run_import, typed):
    run_import(
        [line(1, referrer="https://www.example.com/"), line(2, referrer="https://example.org/")],
        "--host",
        typed,
    )
    assert table("source") == {"Direct": 1, "example.org": 1}


def test_the_hosts_that_the_site_lists_are_its_own(run_import, db):
    call_command("add_site", "shop", "--host", "shop.example", stdout=io.StringIO())
    run_import([line(referrer="https://shop.example/")], "--site", "shop")
    assert table("source", site="shop") == {"Direct": 1}


@pytest.mark.parametrize("typed", ["my shop", "https://", "a..example"])
def test_what_is_no_host_is_refused(run_import, typed):
    with pytest.raises(CommandError, match="is not a host name"):
        run_import([line()], "--host", typed)


def test_each_line_counts_once_however_the_log_is_grown_cut_joined_or_packed(run_import):
    lines = [line(n // 3 * 40) for n in range(BATCH_SIZE * 2)]  # Each line is there three times.
    run_import(lines[:100])
    assert "100 skipped: already imported" in run_import(lines[:100])
    run_import([*lines[:3001], lines[3001].partition(' "-"')[0]])
    assert report().pageviews == 3001
    for again in (
        lines,
        gzip.compress("".join(lines).encode()),
        lines[:50],
        lines[2000:],
        random.sample(lines, 500),
    ):
        run_import(again)
        assert report().pageviews == len(lines)
    run_import([line(n * 40, "/from-another-server") for n in range(10)])
    assert report().pageviews == len(lines) + 10


PACKERS = {"gzip": gzip.compress, "bzip2": partial(bz2.compress, compresslevel=1), "xz": lzma.compress}
PACKERS["zstd"] = zstandard.compress


@pytest.mark.parametrize("packer", PACKERS)
def test_an_interrupted_import_goes_on_where_it_stopped(run_import, packer):
    lines = [line(n, f"/{n}") for n in range(BATCH_SIZE * 3)]
    packed = PACKERS[packer]("".join(lines).encode())
    with pytest.raises(CommandError, match=f"{packer} data is damaged after line"):
        run_import(packed[: len(packed) * 3 // 4])
    assert 0 < report().pageviews < len(lines)
    run_import(packed)
    assert report().pageviews == len(lines)


@pytest.mark.parametrize("packer", PACKERS)
def test_packed_files_can_be_joined_and_garbled_ones_are_named(run_import, packer):
    first, second = (PACKERS[packer](line(n).encode()) for n in (1, 2))
    with pytest.raises(CommandError, match=f"{packer} data is damaged"):
        run_import(first[:10] + b"\xff" * 200)
    assert "2 counted" in run_import(first + second)


def test_a_plain_file_that_is_named_as_packed_is_read(tmp_path):
    (tmp_path / "access.log.gz").write_text(line())
    call_command("import_log", str(tmp_path / "access.log.gz"), stdout=io.StringIO())
    assert report().pageviews == 1


def test_of_two_imports_of_one_log_at_once_only_one_counts(run_import):
    lines = [line(n) for n in range(10)]
    with closing(LogImport(open_site())) as overtaken:
        overtaken.read("-", io.BytesIO("".join(lines).encode()))
        with pytest.raises(TallyboardError, match="Another import"):
            list(overtaken.count(advance=lambda: run_import(lines)))
    assert report().pageviews == 10


@pytest.mark.parametrize("content", [b"name,score\nAna,3\n", line().encode("utf-16")])
def test_a_file_that_is_no_log_fails(run_import, content):
    with pytest.raises(CommandError, match="UTF-8 text"):
        run_import(content)


def test_a_missing_file_stops_the_import_before_it_starts(tmp_path):
    (tmp_path / "good.log").write_text(line())
    with pytest.raises(CommandError, match="no file"):
        call_command("import_log", str(tmp_path / "good.log"), str(tmp_path / "typo.log"))
    assert report().pageviews == 0


@st.composite
def damaged_lines(draw):
    missing = line(path="/a?utm_source=b", referrer="http://a/", status=404)
    text = draw(st.sampled_from([line(), COMMON, caddy(), missing, *SAMPLES.values()]))
    data = text.encode()
    pieces = st.binary(max_size=6) | st.sampled_from(
        [b'"', b"\\", b"[", b"null", b"1e999", b"{}", b"\\ud800", b"%ff"]
    )
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(data)))
        data = data[:at] + draw(pieces) + data[at + draw(st.integers(0, 12)) :]
    return data


@settings(max_examples=150)
@given(st.lists(damaged_lines(), max_size=20))
def test_damaged_lines_are_counted_skipped_or_named_and_never_crash(lines):
    with closing(LogImport(open_site(), include_bots=True)) as logs:
        logs.read("-", io.BytesIO(b"\n" + b"".join(lines)))
        (summary,) = logs.count()
    assert summary.read == summary.counted + summary.skipped.total() + summary.malformed
