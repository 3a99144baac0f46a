from datetime import timedelta

import pytest

from tests.support.internals import open_site
from tests.support.people import come, do, noon
from visits.audience_rules import AudienceRule, Part
from visits.campaigns import Campaign
from visits.funnels import Funnel
from visits.models import SavedCampaign
from visits.segments import Segment


@pytest.fixture(autouse=True)
def _today(db, time_machine):
    time_machine.move_to(noon(10))


@pytest.fixture
def shop(django_user_model):
    """Three accounts, and one of everything, each used by the next. Returns the accounts' ids by name."""
    names = ("ana", "bo", "cy")
    ids = {one: str(django_user_model.objects.create_user(one, f"{one}@example.com").pk) for one in names}
    come(9, *ids.values())
    do("signup", 8, *ids.values())
    do("buy", 9, ids["ana"])
    Segment("vip").add(ids["ana"])
    Funnel(["signup", "buy"], timedelta(hours=36)).save("Checkout")
    AudienceRule(open_site(), [Part(kind="dropped", name="Checkout")]).save("Dropped")
    parts = [Part(kind="saved", name="Dropped"), Part(join="minus", kind="segment", name="vip")]
    audience = AudienceRule(open_site(), parts).save("To remind")
    SavedCampaign.objects.create(name="reminder", audience=audience, subject="Hi $name", body="Come back")
    Campaign("reminder").create()
    return ids
