"""Synthetic accounts, segments and campaigns, and all that release 2 can save beside release 1's."""

from datetime import timedelta

from django.contrib.auth.models import User
from visits.store.sites import Site

from tallyboard.models import ApiToken
from tests.releases.generator.staging import issue
from tests.releases.vocabulary import at, day
from visits.audience_rules import AudienceRule, Part
from visits.campaigns import Campaign
from visits.funnels import EventWith, Funnel, Page
from visits.models import SavedAudience, SavedCampaign
from visits.notes import add_note
from visits.segments import Segment
from visits.stats import save_filter, save_page_group

DECEMBER = {"period": "dates", "first": day(12, 1), "last": day(12, 24)}
AUDIENCES = {
    "googlers": [Part(kind="active", filters=("source=Google",), **DECEMBER)],
    "pros": [Part(kind="did", name="signup", filters=("property.plan=pro",), **DECEMBER)],
    "members": [Part(kind="segment", name="members")],
}


def fill(clock):
    clock.move_to(at("12-28 09:00"))
    for number in range(101, 123):
        User.objects.create(pk=number, username=f"user{number}", email=f"user{number}@example.com")
    members = Segment("members")
    members.add(1, 101, 102, 103, "gone")
    members.add(104, expires=at("01-08 12:00", 2026))
    members.add(105, expires=at("01-06 14:00", 2026))  # It has expired by the time that it is asked about.
    members.remove(1)
    Segment("opt-out").add(102)
    Segment("members", site="docs").add(103)

    winter = Campaign("winter")
    for user in range(101, 108):
        winter.claim(user, when=at("12-15 12:00") + timedelta(days=user % 5))
    for user in (108, 109, 110, 111):
        winter.claim(user, confirmed=False)
    winter.confirm(108)
    winter.fail(109, "Mailbox is full")
    winter.release(111)
    Campaign("greeting").claim(101)

    save_page_group("Products", ["/product/*", "/café/"])
    save_filter("Products on a desk", ["page_group=Products", "device=Desktop"])
    steps = [Page("/pricing/"), EventWith("signup", "plan", "pro"), "purchase"]
    Funnel(steps, timedelta(days=5), split="device").save("pricing")
    for name, parts in AUDIENCES.items():
        AudienceRule(Site.open(), parts).save(name)
    audience = SavedAudience.named("shop", "members")
    SavedCampaign.keep("shop", "greeting", audience=audience, subject="For $username", body="Hej, $user_id.")
    add_note("Winter sale", day(12, 10))
    add_note("Deployed 2.0 🧦", at("12-28 08:15"), author="deploy")
    issue(ApiToken(name="cup", scope="board_write", target="cup"))
