"""Audiences, funnels, segments and campaigns for the demo's synthetic users. No mail is sent."""

from datetime import UTC, date, datetime, timedelta

from analytics_site.demo.traffic import SITE
from tallyboard.periods import DAY
from visits.audience_rules import AudienceRule, Part
from visits.audiences import Audience
from visits.campaigns import Campaign
from visits.counters.sites import Site
from visits.funnels import EventWith, Funnel, Page
from visits.models import SavedAudience, SavedCampaign, SavedFunnel, SavedSegment
from visits.models.audiences import OPT_OUT
from visits.segments import Segment

_FUNNELS = {
    "From sign-up to purchase": Funnel(["signup", "start_trial", "purchase"], timedelta(days=14), site=SITE),
    "Trial in the first visit": Funnel(["signup", "start_trial"], timedelta(hours=1), "visit", site=SITE),
    "From pricing to purchase": Funnel(
        [Page("/pricing/"), Page("/signup/"), "signup", "purchase"],
        timedelta(days=21),
        site=SITE,
        split="channel",
    ),
    "Short or long sign-up form": Funnel(
        ["signup_form", "signup"], timedelta(hours=1), "person", site=SITE, split="property.variant"
    ),
    "From the blog to a Pro trial": Funnel(
        [Page("/blog/*"), Page("/pricing/"), EventWith("start_trial", "plan", "pro")],
        site=SITE,
        split="device",
    ),
}
_AUDIENCES = {
    "Slipping away": [
        Part(kind="active", period="last-month"),
        Part(join="minus", kind="active", period="7d"),
    ],
    "Tried, never paid": [
        Part(kind="did", name="start_trial", period="90d"),
        Part(kind="active", period="30d"),
        Part(join="minus", kind="did", name="purchase", period="all"),
    ],
    "Paying and active": [Part(kind="did", name="purchase", period="all"), Part(kind="active", period="7d")],
    "Signed up, no trial": [Part(kind="dropped", name="From sign-up to purchase", step=1)],
    "Came from GitHub": [Part(kind="first_seen", period="all", filters=("source=GitHub",))],
    "Teams campaign, still here": [
        Part(kind="first_seen", period="all", filters=("utm_campaign=teams",)),
        Part(kind="active", period="7d"),
    ],
    "Launch week, gone quiet": [
        Part(kind="first_seen", period="all", filters=("utm_campaign=launch-week",)),
        Part(join="minus", kind="active", period="7d"),
    ],
    "Tried the team plan": [
        Part(kind="did", name="start_trial", period="all", filters=("property.plan=team",))
    ],
}


def fill_audiences() -> None:
    """Run it after the traffic. What exists already, and may have been edited, is left alone."""
    site = Site.open(SITE)
    today = site.calendar.today()
    for name, funnel in _FUNNELS.items():
        if not SavedFunnel.of_site(SITE).filter(name=name).exists():
            funnel.save(name)
    for name, parts in _AUDIENCES.items():
        if not SavedAudience.of_site(SITE).filter(name=name).exists():
            AudienceRule(site, parts).save(name)
    _fill_segments(site, today)

    def between(first_ago: int, last_ago: int, event: str = "") -> Audience:
        days = today - DAY * first_ago, today - DAY * last_ago
        return Audience.did(event, *days, site=SITE) if event else Audience.active(*days, site=SITE)

    _send(
        site, "We miss you", "Synthetic: to users who had gone quiet.", between(45, 31) - between(30, 21), 20
    )
    _send(
        site,
        "20% off Pro",
        "Synthetic: to trials that had not paid.",
        between(40, 13, "start_trial") - between(90, 13, "purchase"),
        12,
    )
    _send(site, "Launch week", "Synthetic: to everyone active that week.", between(12, 6), 5)


def _fill_segments(site: Site, today: date) -> None:
    trial = _described("trial", "Synthetic: 14 days from the start of each trial.")
    for days_ago in range(14):
        day = today - DAY * days_ago
        trial.update(Audience.did("start_trial", day, site=SITE), expires=_start_of(site, day + DAY * 14))
    for name, note, remainder in (
        ("beta", "Synthetic: testers.", 3),
        (OPT_OUT, "Synthetic: they get no mail.", 7),
    ):
        if not Segment(name, site=SITE).exists():
            _described(name, note).update(
                user for user in Audience.everyone(site=SITE) if int(user) % 29 == remainder
            )


def _described(name: str, description: str) -> Segment:
    SavedSegment.objects.get_or_create(site=SITE, name=name, defaults={"description": description})
    return Segment(name, site=SITE).create()


def _send(site: Site, name: str, description: str, audience: Audience, days_ago: int) -> None:
    campaign = Campaign(name, site=SITE)
    if campaign.exists():
        return
    message = {
        "description": description,
        "subject": name,
        "body": "Hello $name,\n\nThis is a synthetic message.",
    }
    SavedCampaign.objects.get_or_create(site=SITE, name=name, defaults=message)
    when = _start_of(site, site.calendar.today() - DAY * days_ago) + timedelta(hours=9)
    for at, user in enumerate(audience - Audience.segment(OPT_OUT, site=SITE)):
        campaign.claim(user, when=when + timedelta(seconds=at))
        if at % 60 == 17:
            campaign.fail(user, "The mail server refused the address (550).")
        elif at == 100:
            campaign.doubt(user, "TimeoutError: timed out")


def _start_of(site: Site, day: date) -> datetime:
    return datetime.fromtimestamp(site.calendar.start_of(day), UTC)
