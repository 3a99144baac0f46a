"""Synthetic accounts, credentials, segments, campaigns, and saved audiences and funnels."""

from datetime import timedelta

from django.contrib.auth.models import Group, Permission, User
from django.utils import timezone
from visits.audiences.recipes import Part, Recipe
from visits.sites import Site

from tallyboard.models import ApiToken
from tallyboard.people import Person, erase
from tests.releases.generator.staging import issue
from tests.releases.vocabulary import at, day
from visits.campaigns import Campaign
from visits.funnels import Funnel
from visits.models import SavedAudience, SavedCampaign, ShareLink
from visits.segments import Segment

OCTOBER = {"period": "dates", "first": day(10, 20), "last": day(10, 26)}
AUDIENCES = {
    "lapsed": [Part(kind="active", period="last-month"), Part(join="minus", kind="active", period="month")],
    "regulars": [Part(kind="every_day", period="ago", first_ago=1, last_ago=0)],
    "newcomers": [Part(kind="first_seen", **OCTOBER), Part(join="xor", kind="segment", name="trial")],
    "buyers": [Part(kind="did", name="purchase"), Part(kind="first_did", name="signup", **OCTOBER)],
    "stalled": [
        Part(kind="dropped", name="checkout", step=1),
        Part(join="or", kind="reached", name="one sitting", step=3),
    ],
    "unmoved": [Part(kind="received", name="deal"), Part(join="minus", kind="came_back", name="deal")],
    "others": [Part(kind="everyone"), Part(join="minus", kind="saved", name="lapsed")],
    "readers": [Part(kind="segment", name="readers")],
}
TOKENS = {
    "traffic": ("traffic", "shop"),
    "users": ("users", "shop"),
    "writer": ("users_write", "shop"),
    "blog": ("users", "blog"),
    "revoked": ("users", "shop"),
    "board-reader": ("board_read", "private"),
    "board-writer": ("board_write", "arcade"),
}


def accounts():
    for number in range(1, 23):
        User.objects.create(pk=number, username=f"user{number}", email=f"user{number}@example.com")
    permissions = Permission.objects.filter(content_type__app_label="visits")
    group = Group.objects.create(name="analysts")
    group.permissions.set(permissions.filter(codename__in=["view_traffic", "view_users"]))
    User.objects.create(username="analyst", is_staff=True).groups.add(group)
    viewer = User.objects.create(username="viewer", is_staff=True)
    viewer.user_permissions.add(permissions.get(codename="view_traffic"))


def fill(clock):
    clock.move_to(at("11-03 09:00"))
    trial = Segment("trial")
    trial.add(1, 2, "never-came")
    trial.add(3, 4, expires=timedelta(days=3))
    trial.add(5, expires=at("12-24 12:00"))
    trial.add(7, 8)
    trial.remove(8)
    Segment("readers").add(1, 2, 3, 4, 5)
    Segment("opt-out").add(2)
    Segment("empty").create()
    Segment("trial", site="blog").add(3)

    deal = Campaign("deal")
    for user in range(1, 9):
        deal.claim(user, when=at("10-28 12:00") + timedelta(days=user % 7))
    deal.claim("never-came")
    for user in (9, 10, 11, 12):
        deal.claim(user, confirmed=False)
    deal.confirm(9)
    deal.fail(10, "Mailbox is full")
    deal.release(12)
    for user in (1, 13):
        Campaign("letter").claim(user)

    Funnel(["signup", "start_trial", "purchase"], timedelta(days=5)).save("checkout")
    Funnel(["signup", "start_trial", "purchase"], timedelta(hours=1), "visit").save("one sitting")
    for name, parts in AUDIENCES.items():
        Recipe(Site.open(), parts).save(name)
    readers = SavedAudience.named("shop", "readers")
    SavedCampaign.keep("shop", "letter", audience=readers, subject="For $username", body="Hello, $user_id.")

    for name, (scope, target) in TOKENS.items():
        issue(ApiToken(name=name, scope=scope, target=target))
    for name, site in (("shop-link", "shop"), ("blog-link", "blog"), ("revoked", "shop")):
        issue(ShareLink(name=name, site=site))
    for model in (ApiToken, ShareLink):
        model.objects.filter(name="revoked").update(revoked_at=timezone.now())
    assert erase(Person("user", "erased"))
    # Expired by NOW, but still stored.
    trial.add(6, expires=at("11-04 14:00"))
