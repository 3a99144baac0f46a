"""Synthetic traffic, sent through the same classifier and batches as real traffic."""

import time
from datetime import date
from math import exp
from random import Random

from analytics_site.demo import shop
from analytics_site.demo.people import Person, User, person, users_who_joined
from tallyboard.commands import progress_bar
from tallyboard.conf import Config
from tallyboard.errors import InvalidInput
from tallyboard.periods import DAY, each_day
from visits import response_times
from visits.counters.sites import Site
from visits.counters.synthetic import mark_synthetic, note_filled
from visits.dimensions import DIRECT
from visits.hits import ERRORS, LEFT_OUT, TIMING, Batch, Hit, HitFlag, Origin, Software, user_visitor
from visits.ingest.classify.accounts import Account
from visits.ingest.classify.classifier import Classifier, ResolvedPath, SeenRequest
from visits.ingest.classify.request_values import HEADERS
from visits.ingest.sender import Sender
from visits.values import encode_properties

SITE = "demo"
DAYS = 90

_DIRECT = shop.Arrival()
_SIGN_UP = ("/signup/", "/signup/")


def fill_traffic() -> None:
    """Fill the last 90 days, or whatever has passed since the last time."""
    site, now = Site.open(SITE), time.time()
    if not site.is_synthetic and site.recorded_days():
        raise InvalidInput(f"The site {SITE!r} holds real traffic, so no demo is added to it.")
    earliest = site.calendar.today() - DAY * (DAYS - 1)
    filled = mark_synthetic(site, earliest)
    since = max(filled.until, site.calendar.start_of(earliest))

    sender, classifier = Sender(), Classifier(Config())
    with progress_bar() as progress:
        days = each_day(site.calendar.day_of(since), site.calendar.today())
        for day in progress.track(days, description="Making synthetic traffic"):
            until = min(now, site.calendar.start_of(day + DAY))
            batch = sender.new_batch(SITE)
            _Day(site, day, filled.first_day, classifier, batch, since, until).make()
            sender.send(batch)
            note_filled(site, until)
    sender.settle(site)


class _Day:
    """The same day always gets the same traffic, so it can be filled in parts."""

    def __init__(
        self,
        site: Site,
        day: date,
        opened: date,
        classifier: Classifier,
        batch: Batch,
        since: float,
        until: float,
    ) -> None:
        self.rng = Random(day.toordinal())
        self.age, self.start = (day - opened).days, site.calendar.start_of(day)
        self.busyness = (1, 1.06, 1.04, 1, 0.9, 0.68, 0.72)[day.weekday()]
        self.classifier, self.batch, self.since, self.until = classifier, batch, since, until
        self.clock = self.start

    def make(self) -> None:
        rng = self.rng
        growth = 1 + min(self.age, 2 * DAYS) / DAYS
        for _ in range(int(330 * growth * self.busyness * rng.uniform(0.92, 1.08))):
            self._browse(person(rng.randrange(1, 60_000)), shop.ARRIVALS.pick(rng))
        # A post reaches a front page now and then.
        for _ in range({72: 620, 73: 260, 74: 70}.get(self.age % DAYS, 0)):
            post = ("/blog/search-in-5-ms/", "/blog/<slug>/")
            self._browse(person(rng.randrange(1, 10**7)), shop.HACKER_NEWS, post)
        for user in users_who_joined(self.age):
            self._sign_up(user)
            # As many again give up at the form.
            visitor = person(rng.randrange(1, 10**7))
            self._reach_form(visitor, shop.ARRIVALS.pick(rng), shop.FORMS_ABANDONED.pick(rng))
        for days_ago in range(1, min(self.age, 2 * DAYS) + 1):
            for user in users_who_joined(self.age - days_ago):
                pull = 0.42 * user.loyalty * exp(-days_ago / 150) + 0.25 * exp(-days_ago / 3)
                if rng.random() < self.busyness * pull:
                    self._come_back(user)
                if days_ago == user.pays_after:
                    self._pay(user)
        self._add_noise()

    def _browse(self, visitor: Person, arrival: shop.Arrival, entry: tuple[str, str] | None = None) -> None:
        rng = self.rng
        self._arrive()
        page = entry or shop.PUBLIC_PAGES.pick(rng)
        self._view(visitor, page, arrival=arrival)
        while rng.random() < shop.READ_ON.get(page[0], shop.READ_ON.get(page[1], 0.5)):
            usual = shop.NEXT_PAGES.get(page[0])
            path = usual.pick(rng) if usual and rng.random() < 0.7 else ""
            page = (path, path) if path else shop.PUBLIC_PAGES.pick(rng)
            self._view(visitor, page)
        if page[0] == "/download/" and rng.random() < 0.7:
            self._act(visitor, "", "download", format=rng.choice(["dmg", "exe", "exe", "deb"]))
        elif page[1] == "/blog/<slug>/" and rng.random() < 0.06:
            self._act(visitor, "", "newsletter")

    def _reach_form(self, visitor: Person, arrival: shop.Arrival, variant: str) -> None:
        self._browse(visitor, arrival)
        if self.rng.random() < 0.8:
            self._view(visitor, ("/pricing/", "/pricing/"))
        self._view(visitor, _SIGN_UP)
        self._act(visitor, "", "signup_form", variant=variant)

    def _sign_up(self, user: User) -> None:
        self._reach_form(user.person, user.arrival, shop.FORMS_FINISHED.pick(self.rng))
        self._act(user.person, user.id, "signup")
        self._view(user.person, ("/app/", "/app/"), user.id)
        if user.plan:
            self._act(user.person, user.id, "start_trial", plan=user.plan)

    def _come_back(self, user: User) -> None:
        rng = self.rng
        self._arrive()
        self._view(user.person, shop.MEMBER_PAGES.pick(rng), user.id, shop.RETURNS.pick(rng))
        while rng.random() < 0.7:
            self._view(user.person, shop.MEMBER_PAGES.pick(rng), user.id)

    def _pay(self, user: User) -> None:
        """As a payment provider's webhook reports it, with no page or browser."""
        self._arrive()
        if self.since < self.clock <= self.until:
            currency = "USD" if user.person.location.country == "US" else "EUR"
            paid = {"plan": user.plan, "revenue": shop.PRICES[user.plan], "currency": currency}
            hit = Hit(
                self.clock, user_visitor(user.id), "", user.id, "", "", Origin(DIRECT, DIRECT), Software(), ""
            )
            signs, properties = HitFlag.TRUSTED | HitFlag.ABSENT, encode_properties(paid)
            self.batch.hits.append(hit._replace(event="purchase", properties=properties, signs=signs))

    def _add_noise(self) -> None:
        rng, nobody = self.rng, person(0)
        for _ in range(rng.randrange(150, 250)):
            self._arrive()
            self._view(nobody._replace(agent=shop.BOTS.pick(rng)), shop.PUBLIC_PAGES.pick(rng))
        # Scrapers that call themselves browsers, but lack a browser's headers.
        for _ in range(rng.randrange(10, 30)):
            self._arrive()
            if seen := self._seen_request(person(rng.randrange(1, 10**7)), shop.PUBLIC_PAGES.pick(rng)):
                self.classifier.count_page(
                    self.batch, seen._replace(signs=HitFlag.SERVER | HitFlag.LACKS_HEADERS), None
                )
        for _ in range(rng.randrange(3, 12)):
            self._arrive()
            page, referrer = shop.MISSING.pick(rng)
            if seen := self._seen_request(nobody, (page, ""), arrival=shop.Arrival(referrer)):
                self.classifier.count_missing(self.batch, seen)
                self.batch.tally(seen.time, LEFT_OUT, "Prefetches", "", 4)

    def _arrive(self) -> None:
        self.clock = self.start + 3600 * (shop.HOURS.pick(self.rng) + self.rng.random())

    def _view(
        self, visitor: Person, page: tuple[str, str], user: str = "", arrival: shop.Arrival = _DIRECT
    ) -> None:
        seconds = shop.TYPICAL_SECONDS.get(page[1], 0.012) * self.rng.lognormvariate(0, 0.6)
        if seen := self._seen_request(visitor, page, user, arrival):
            self.classifier.count_page(self.batch, seen, self.classifier.why_left_out(seen))
            self.batch.tally(seen.time, TIMING, page[1], response_times.bucket(seconds))
            if seconds > 0.5:
                self.batch.tally(seen.time, ERRORS, page[1], "500")

    def _act(self, visitor: Person, user: str, event: str, **properties: object) -> None:
        if seen := self._seen_request(visitor, ("", ""), user):
            hit = self.classifier.hit(seen)
            self.batch.hits.append(hit._replace(event=event, properties=encode_properties(properties)))

    def _seen_request(
        self, visitor: Person, page: tuple[str, str], user: str = "", arrival: shop.Arrival = _DIRECT
    ) -> SeenRequest | None:
        self.clock += 3 + self.rng.expovariate(1 / 55)
        if not self.since < self.clock <= self.until:
            return None
        return SeenRequest(
            self.clock,
            ResolvedPath(*page, is_infrastructure=False, ignored_by=""),
            visitor.address,
            visitor.agent,
            arrival.referrer,
            arrival.query,
            host="docs.example.com" if page[1] == "/docs/<slug>/" else "www.example.com",
            location=visitor.location,
            account=Account(user),
            noted_headers=tuple({"Accept-Language": visitor.language}.get(name) for name in HEADERS),
            signs=HitFlag.SERVER | HitFlag.BROWSER_HEADERS,
        )
