"""A request that the middleware noted."""

from visits import response_times
from visits.hits import ERRORS, TIMING, Batch, HitFlag
from visits.ingest.classify.paths import looks_like_page
from visits.ingest.classify.sources import REDIRECTS, is_foreign, leads_to_detour
from visits.ingest.page_requests import NO_EXTRAS, Extras, as_extras, is_html, signs_of, why_not_opened
from visits.ingest.reading.requests import RequestReader, host_of, routing_of
from visits.ingest.snapshot import Served, as_headers


def needs_account(reader: RequestReader, served: Served) -> bool:
    """Finding it may take a session's row."""
    _, _, status, content_type, (path, method, *_), more = served
    extras = as_extras(more) if more else NO_EXTRAS
    return (
        reader.config.count_api_users
        or _is_page(method, status, content_type, path, extras)
        or _is_missing_page(method, status, path)
    )


def add_served(reader: RequestReader, batch: Batch, served: Served) -> None:
    time, seconds, status, content_type, (path, method, routed, user, values), more = served
    classifier = reader.classifier
    resolved = classifier.resolve(path, routed[0] or routing_of(routed, values))
    if resolved.is_infrastructure:
        return
    if not resolved.ignored_by:
        if status >= 500:
            batch.tally(time, ERRORS, resolved.route or "(no route)", str(status))
        if routed[0]:
            batch.tally(time, TIMING, resolved.route, response_times.bucket(seconds))

    headers, extras = as_headers(values), as_extras(more) if more else NO_EXTRAS
    if _is_page(method, status, content_type, path, extras):
        seen = reader.seen(time, resolved, user, headers, signs_of(headers, extras))
        not_opened = None if extras.is_pageview else why_not_opened(path, headers, extras)
        reason = classifier.why_left_out(seen) or not_opened or reader.why_opted_out(headers)
        classifier.count_page(batch, seen, reason)
        if not reason:
            return
    elif method == "GET" and not reader.why_opted_out(headers):
        if path == "/robots.txt":
            classifier.count_pre_visit_hit(batch, reader.seen(time, resolved, None, headers), HitFlag.ROBOTS)
        elif _is_missing_page(method, status, path):
            seen = reader.seen(time, resolved, user, headers)
            if not classifier.why_left_out(seen):
                classifier.count_missing(batch, seen, routing_of(routed, values))
        elif status in REDIRECTS:
            location = extras.location or ""
            leaves = is_foreign(location, host_of(headers), classifier.own_hosts)
            if not (leaves or why_not_opened(path, headers, extras)):
                is_detour = leads_to_detour(location, reader.config.ignore_referrers)
                classifier.count_redirect(batch, reader.seen(time, resolved, None, headers), is_detour)

    if reader.config.count_api_users and status < 400 and not resolved.ignored_by:
        seen = reader.seen(time, resolved, user, headers, HitFlag.ACTIVITY)
        if seen.account.id and not reader.why_event_left_out(seen, headers):
            batch.hits.append(classifier.hit(seen))


def _is_page(method: str | None, status: int, content_type: str | None, path: str, extras: Extras) -> bool:
    if extras.is_pageview is not None:
        return extras.is_pageview and status < 400
    return method == "GET" and is_html(status, content_type, path, extras)


def _is_missing_page(method: str | None, status: int, path: str) -> bool:
    return status == 404 and method == "GET" and looks_like_page(path)
