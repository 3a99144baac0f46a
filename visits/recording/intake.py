"""Reads what the queue holds into a batch."""

from functools import lru_cache
from typing import Any

from django.urls import Resolver404, ResolverMatch, resolve

from tallyboard.conf import Config
from visits import timing
from visits.classify import countries
from visits.classify.accounts import Accounts
from visits.classify.addresses import visitor_address
from visits.classify.agents import LONGEST_AGENT, classify_agent
from visits.classify.classifier import Classifier, Place, Reason, Sighting
from visits.classify.paths import LONGEST_PATH, looks_like_page
from visits.classify.sources import origin_of
from visits.hits import ERRORS, LEFT_OUT, TIMING, Batch, Hit, Software, fast_maker, user_visitor
from visits.recording.calls import Call, Rejected
from visits.recording.snapshot import Exchange, Headers, Snapshot

Queued = Exchange | Call | Rejected

_HTML = ("text/html", "application/xhtml+xml")
_new_headers, _new_sighting = fast_maker(Headers), fast_maker(Sighting)


class Intake:
    def __init__(self, config: Config) -> None:
        self.config = config
        self._classifier = Classifier(config)
        self._accounts = Accounts()

    def read_ahead(self, items: list[Queued]) -> None:
        """Look up at once the sessions that adding these pages will need."""
        exchanges = (item for item in items if not isinstance(item, (Call, Rejected)))
        self._accounts.read_ahead(
            {
                user
                for _, _, status, content_type, (path, _, _, user, _) in exchanges
                if type(user) is str and _is_page(status, content_type, path, None)
            }
        )

    def add(self, batch: Batch, item: Queued) -> None:
        if isinstance(item, Call):
            self._add_call(batch, item)
        elif isinstance(item, Rejected):
            batch.tally(item.time, LEFT_OUT, "Invalid events", "")
        else:
            self._add_exchange(batch, *item)

    def _add_exchange(
        self,
        batch: Batch,
        time: float,
        seconds: float,
        status: int,
        content_type: str | None,
        request: Snapshot,
    ) -> None:
        path, method, match, user, values = request
        classifier = self._classifier
        place = classifier.place(path, match or _match_of(path[: 4 * LONGEST_PATH]))
        if place.is_infrastructure:
            return
        if not place.ignored_by:
            if status >= 500:
                batch.tally(time, ERRORS, place.route or "(no route)", str(status))
            if match:
                batch.tally(time, TIMING, place.route, timing.bucket(seconds))
        if method != "GET":
            return
        headers = _new_headers(values)
        if _is_page(status, content_type, path, headers.accept):
            seen = self._sighting(time, place, user, headers)
            reason = classifier.why_left_out(seen) or _why_not_read(headers) or self._why_opted_out(headers)
            classifier.count_page(batch, seen, reason)
        elif status == 404 and looks_like_page(path):
            seen = self._sighting(time, place, user, headers)
            if not (classifier.why_left_out(seen) or self._why_opted_out(headers)):
                classifier.count_missing(batch, seen)

    def _add_call(self, batch: Batch, call: Call) -> None:
        if call.request is None:
            hit = self._hit_without_request(call)
        else:
            path, _, match, user, values = call.request
            headers = _new_headers(values)
            seen = self._sighting(call.time, self._classifier.place(path, match), user, headers)
            if call.user and call.user != seen.account.id:
                # The request is someone else's, such as a payment provider's, and says nothing of this user.
                hit = self._hit_without_request(call)
            elif reason := self._why_event_left_out(seen, headers):
                batch.tally(call.time, LEFT_OUT, *reason)
                return
            else:
                hit = self._classifier.hit(seen)
        if call.event:
            hit = hit._replace(page="", route="", event=call.event, properties=call.properties)
        batch.hits.append(hit)

    def _hit_without_request(self, call: Call) -> Hit:
        key = self._classifier.visitor_key(call.visitor, call.time) if call.visitor else ""
        path, _, query = call.path.partition("#")[0].partition("?")
        page = self._classifier.place(path).page
        visitor = user_visitor(call.user) if call.user else key
        origin = origin_of(call.referrer, query, "", ())
        return Hit(call.time, visitor, key, call.user, page, "", origin, Software(), "")

    def _sighting(self, time: float, place: Place, user: Any, headers: Headers) -> Sighting:
        peer, forwarded, agent, referrer, query, host, country = headers[:7]
        address = visitor_address(self.config, peer or "", forwarded or "")
        country = countries.from_header(country[:20]) if country else ""
        account = self._accounts.find(user)
        return _new_sighting(
            (time, place, address, agent or "", referrer or "", query or "", host or "", country, account)
        )

    def _why_event_left_out(self, seen: Sighting, headers: Headers) -> Reason | None:
        # A signed-in user's own app need not look like a browser.
        bot = classify_agent(seen.agent[:LONGEST_AGENT]).bot if seen.agent and not seen.account.id else None
        return bot or self._classifier.why_person_left_out(seen) or self._why_opted_out(headers)

    def _why_opted_out(self, headers: Headers) -> Reason | None:
        if headers.do_not_track == "1" and self.config.respect_do_not_track:
            return "Do Not Track", ""
        if headers.privacy_control == "1" and self.config.respect_global_privacy_control:
            return "Global Privacy Control", ""
        return None


def _is_page(status: int, content_type: str | None, path: str, accept: str | None) -> bool:
    if status == 200:
        return content_type is not None and content_type.lower().startswith(_HTML)
    # A 304 does not say what it stands for, but a browser asks for a page by name.
    return status == 304 and ("text/html" in accept if accept else looks_like_page(path))


def _why_not_read(headers: Headers) -> Reason | None:
    purpose = headers.sec_purpose or headers.purpose
    if purpose and purpose.lower().startswith(("prefetch", "prerender", "preview")):
        return "Prefetches", ""
    return ("Fragments", "") if headers.htmx and not headers.htmx_boosted else None


@lru_cache(maxsize=4096)
def _match_of(path: str) -> ResolverMatch | None:
    """For responses that never reached a view, such as those from a site-wide cache."""
    try:
        return resolve(path)
    except Resolver404:
        return None
