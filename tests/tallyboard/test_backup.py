import gzip
import stat
from datetime import UTC, date, datetime
from io import StringIO
from math import inf

import orjson
import pytest
from django.contrib.auth.models import Group, Permission, User
from django.core.management import CommandError, call_command

from leaderboard.models import Board
from leaderboard.ranking import Leaderboard
from tallyboard import app_data, health
from tallyboard.backup import keyspace, pieces
from tallyboard.backup.rows import our_models
from tallyboard.models import ApiToken, Scope
from tallyboard.redis.connection import get_redis
from tests.support.keyspace import all_keys, contents, wipe
from tests.support.redis_servers import Cluster, RedisServer
from tests.support.traffic import at, report, table
from visits.audiences import Audience
from visits.campaigns import Campaign
from visits.models import SavedAudience, SavedCampaign, SavedFunnel
from visits.segments import Segment
from visits.tracking import flush, record_visit, track

pytestmark = pytest.mark.django_db

DAY = date(2025, 3, 1)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "tallyboard.backup"


@pytest.fixture
def filled(owner):
    for user in range(5):
        record_visit(user_id=user, when=at("2025-03-01 10:00"), path="/straße")
        track("signup", user_id=user, when=at("2025-03-01 10:01"), plan="pro")
    report()
    record_visit(visitor="not saved yet", when=at("2025-03-02 10:00"))
    flush()
    Segment("選手 {x}").add(1, expires=datetime(2100, 1, 1, tzinfo=UTC))
    Campaign("deal").claim(2)
    board = Leaderboard.create("arcade", ties="dense", decimals=2)
    board.submit("Ana", "60.25", attributes={"country": "SE"})
    board.submit("Hugo", 80)
    audience = SavedAudience.objects.create(name="all", parts=[])
    SavedCampaign.objects.create(name="deal", audience=audience)
    SavedFunnel.objects.create(name="funnel", steps=["signup"])
    analysts = Group.objects.create(name="Analysts")
    analysts.permissions.add(Permission.objects.get(codename="view_traffic"))
    owner.groups.add(analysts)
    return ApiToken(name="token", scope=Scope.TRAFFIC, target="default").issue()


def run(*arguments):
    output = StringIO()
    call_command(*arguments, stdout=output, stderr=output)
    return output.getvalue()


def everything():
    keys = {key: value for key, value in contents().items() if ":visit:" not in key and ":live:" not in key}
    return keys, {model: list(model.objects.order_by("pk").values()) for model in our_models().values()}


def rewrite(file, change):
    lines = gzip.decompress(file.read_bytes()).splitlines(keepends=True)
    file.write_bytes(gzip.compress(b"".join(change(lines))))


def with_header(**fields):
    return lambda lines: [orjson.dumps({**orjson.loads(lines[0]), **fields}) + b"\n", *lines[1:]]


@pytest.mark.parametrize("options", [[], ["--pause-writes"]])
def test_every_row_and_key_comes_back(options, filled, file):
    before = everything()
    run("backup", file, *options)
    assert everything() == before
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    wipe()
    assert run("restore", file).startswith("The backup is of")
    assert everything() == before
    assert ApiToken.find(filled)
    assert User.objects.get().groups.get().permissions.get().codename == "view_traffic"
    assert report().pageviews == 6


def test_large_and_binary_keys_travel_in_pieces_with_their_expiry(redis, file):
    redis.set("tally:string", bytes(range(256)) * 2000, px=10**9)
    redis.rpush("tally:list", *range(60))
    redis.sadd("tally:set", *(b"\xff%d" % number for number in range(1500)))
    redis.hset("tally:hash", mapping=dict.fromkeys(range(1500), b"\x00\r\n\x85"))
    redis.zadd("tally:zset", {**{number: number / 7 for number in range(1500)}, "top": inf, "big": 2**53 - 1})
    redis.set("not-ours", "kept")
    before, expiry = contents(), redis.pexpiretime("tally:string")
    run("backup", file)
    assert b"not-ours" not in (text := gzip.decompress(file.read_bytes()))
    assert all(text.count(key.encode()) > 1 for key in all_keys("tally:*"))
    run("restore", file, "--overwrite")
    assert (contents(), redis.pexpiretime("tally:string")) == (before, expiry)


def test_no_visitors_hash_reaches_a_backup(file):
    record_visit(visitor="someone")
    flush()
    [open_visit] = all_keys("*:visit:*")
    run("backup", file)
    assert open_visit.rpartition(":")[2].encode() not in gzip.decompress(file.read_bytes())


def test_restore_overwrites_only_when_told_to(filled, file):
    before = everything()
    run("backup", file)
    record_visit(visitor="later", site="later")
    flush()
    Leaderboard.create("later").submit("Ana", 1)
    changed = everything()
    with pytest.raises(CommandError, match=r"data here already .*boards.*keys in Redis.*--overwrite"):
        run("restore", file)
    assert "It is whole" in run("restore", file, "--check", "--overwrite")
    assert everything() == changed
    run("restore", file, "--overwrite")
    assert everything() == before


DAMAGE = {
    "not a Tallyboard backup": lambda file: file.write_bytes(b"name,score\n"),
    "is not a Tallyboard backup": lambda file: file.write_bytes(b""),
    "its end is missing": lambda file: file.write_bytes(file.read_bytes()[:-200]),
    "incomplete": lambda file: rewrite(file, lambda lines: lines[:-1]),
    "or it is damaged": lambda file: file.write_bytes(file.read_bytes()[:-8] + bytes(8)),
    "added or removed": lambda file: rewrite(file, lambda lines: lines[:-2] + lines[-1:]),
    "damaged at line": lambda file: rewrite(
        file, lambda lines: [one.replace(b"tally:", b"x:") for one in lines]
    ),
    "format 9.*Upgrade": lambda file: rewrite(file, with_header(tallyboard_backup=9, models=None)),
    "later release": lambda file: rewrite(file, with_header(migrations=[["visits", "0099_later"]])),
    "do not fit": lambda file: rewrite(
        file, lambda lines: [one.replace(b'"steps"', b'"x"') for one in lines]
    ),
    "cannot be read": lambda file: file.unlink(),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_a_bad_file_is_refused_and_nothing_changes(message, filled, file):
    run("backup", file)
    DAMAGE[message](file)
    Leaderboard.create("later").submit("Ana", 1)
    before = everything()
    with pytest.raises(CommandError, match=message):
        run("restore", file, "--overwrite")
    assert everything() == before


def test_a_backup_that_fails_leaves_the_last_one_in_place(redis, file, tmp_path):
    run("backup", file)
    yesterdays = file.read_bytes()
    redis.xadd("tally:stream", {"a": 1})
    with pytest.raises(CommandError, match="is a stream"):
        run("backup", file)
    assert (file.read_bytes(), list(tmp_path.iterdir())) == (yesterdays, [file])
    with pytest.raises(CommandError, match="cannot be written: No such file"):
        run("backup", tmp_path / "missing" / "file")


def test_a_backup_replaces_only_a_backup(file):
    run("backup", file)
    run("backup", file)
    file.write_bytes(b"SQLite format 3")
    with pytest.raises(CommandError, match="is not a backup"):
        run("backup", file)
    assert file.read_bytes() == b"SQLite format 3"


def test_djangos_own_dumpdata_passes_over_the_models_without_a_table(filled):
    assert {row["model"] for row in orjson.loads(run("dumpdata", "tallyboard"))} == {"tallyboard.apitoken"}
    assert "visits.savedfunnel" in run("dumpdata", "visits", "--all")


def test_another_visitor_key_is_reported(file, settings):
    run("backup", file)
    assert "visitor key" not in run("restore", file)
    settings.SECRET_KEY = "another"
    assert "another visitor key" in run("restore", file)


def test_a_host_projects_accounts_are_left_alone(filled, file, monkeypatch):
    run("backup", file)
    wipe()
    monkeypatch.delitem(app_data._registered, "analytics_site")
    User.objects.create_user("the host's")
    assert "passed over: auth.group, auth.user" in run("restore", file)
    assert (User.objects.get().username, Board.objects.get().slug) == ("the host's", "arcade")


@pytest.mark.parametrize("most_members", [keyspace.MOST_MEMBERS_AT_ONCE, 150])
def test_days_users_and_boards_agree_with_themselves_despite_live_writes(
    most_members, filled, file, monkeypatch
):
    """Something is written between any two pieces. At 150, the users are too many to copy at one instant."""
    board, unpack, users = Leaderboard.open("arcade"), pieces._unpack, iter(range(1000, 10_000))
    Segment("many").update(range(100, 300))

    def write_and_unpack(*arguments):
        user = next(users)
        record_visit(user_id=user, when=at("2025-03-01 12:00"), path="/live")
        report() if user % 2 else flush()
        if most_members > 150:
            board.submit(f"player {user}", user, attributes={"country": f"C{user % 3}"})
        return unpack(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(pieces, "_unpack", write_and_unpack)
        patch.setattr(keyspace, "MOST_MEMBERS_AT_ONCE", most_members)
        assert "Too large" not in run("backup", file)
    run("restore", file, "--overwrite")

    day = report("period=&from=2025-03-01&to=2025-03-01")
    assert 5 < day.pageviews == day.visits == day.users == sum(table("page").values()) - 1
    assert len(list(Audience.active(DAY, DAY))) == day.users
    redis = get_redis()
    numbers, ids = (redis.hgetall(f"tally:{{default}}:users:{name}") for name in ("numbers", "ids"))
    assert {number: user for user, number in numbers.items()} == ids
    assert (
        len(ids)
        == redis.bitcount("tally:{default}:users:known")
        <= int(redis.hget("tally:{default}:meta", "users"))
    )
    top = Leaderboard.open("arcade").top(1000)
    assert [entry.rank for entry in top] == list(range(1, len(top) + 1))
    assert redis.zcard("tally:{board:arcade}:roster") == len(top)


def test_a_board_too_large_for_one_instant_is_named(filled, file, monkeypatch):
    monkeypatch.setattr(keyspace, "MOST_MEMBERS_AT_ONCE", 5)
    before = everything()
    assert "Too large to copy at one instant: the board arcade." in run("backup", file)
    run("restore", file, "--overwrite")
    assert everything() == before


@pytest.mark.own_servers
def test_a_backup_moves_to_a_cluster_and_back(filled, file, configure, redis_server):
    before = everything()
    run("backup", file)
    with Cluster(password="s3cret/@") as cluster:
        configure(REDIS_URL=cluster.url)
        run("restore", file, "--overwrite")
        assert everything() == before
        run("backup", file)
    configure(REDIS_URL=redis_server.url)
    wipe()
    run("restore", file)
    assert everything() == before


@pytest.mark.own_servers
def test_a_full_redis_can_be_backed_up_and_a_restore_that_it_cuts_short_says_so(filled, file, configure):
    with RedisServer() as server:
        run("backup", file)
        configure(REDIS_URL=server.url)
        run("restore", file, "--overwrite")
        before = everything()
        server.client.config_set("maxmemory", 1)
        run("backup", file)
        with pytest.raises(CommandError, match=r"out of memory.*unfinished"):
            run("restore", file, "--overwrite")
        server.client.config_set("maxmemory", 0)
        assert "Restore" in {finding.name for finding in health.findings() if finding.warning}
        run("restore", file, "--overwrite")
        assert everything() == before
