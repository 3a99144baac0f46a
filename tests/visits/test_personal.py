import json
from datetime import UTC, datetime

import pytest
from redis.exceptions import ConnectionError

from tallyboard.people import Person, erase, export
from tallyboard.redis.connection import get_redis
from tests.support.internals import fail_at, open_site
from tests.support.people import come, day, do, noon, stored_keys
from visits.audiences import Audience
from visits.campaigns import Campaign
from visits.housekeeping.personal import export_user
from visits.segments import Segment
from visits.tracking import flush, record_visit

pytestmark = pytest.mark.django_db

ANA = Person("user", "ana-id")
FAR = datetime(2100, 1, 1, tzinfo=UTC)


@pytest.fixture
def site():
    come(1, "ana-id", "bo")
    do("buy", 2, "ana-id", "bo", plan="pro")
    Segment("trial").add("ana-id", "bo", expires=FAR)
    for user in ("ana-id", "bo"):
        Campaign("deal").claim(user, when=noon(3), confirmed=False)
        Campaign("deal").fail(user, f"No mailbox for {user}")
    return open_site()


def test_an_export_holds_all_that_is_known_of_the_user(site):
    exported = json.loads(json.dumps(export(ANA)["site:default"]))
    assert exported["active_days"] == ["2025-01-01", "2025-01-02"]
    assert exported["event_days"] == {"buy": ["2025-01-02"]}
    assert [(one["name"], one["properties"]) for one in exported["events"]] == [("buy", {"plan": "pro"})]
    assert exported["segments"] == [{"name": "trial", "expires": FAR.isoformat()}]
    assert [(one["name"], one["state"]) for one in exported["campaigns"]] == [("deal", "failed")]


def test_erasure_leaves_no_trace_of_the_user_and_does_not_touch_another(site, redis):
    record_visit(user_id="ana-id")
    flush()
    redis.config_set("rdbcompression", "no")  # So that DUMP shows the text.
    other = export(Person("user", "bo"))
    assert (erase(ANA), erase(ANA)) == (["site:default"], [])
    assert export_user(site, "ana-id") == {**export_user(site, "stranger"), "user_id": "ana-id"}
    assert export(Person("user", "bo")) == other
    assert [key for key in stored_keys() if b"ana-id" in key.encode() + get_redis().dump(key)] == []
    anyone = Audience.active(day(1), FAR.date()) | Audience.did("buy", day(2)) | Audience.everyone()
    assert len(anyone | Audience.segment("trial") | Campaign("deal").failed) == 1


def test_an_erasure_that_was_cut_short_goes_on(site, monkeypatch):
    with monkeypatch.context() as patch:
        fail_at(patch, "the end of an erasure", ConnectionError)
        with pytest.raises(ConnectionError):
            erase(ANA)
    erase(ANA)
    assert len(Audience.active(day(1))) == 1
