"""A call of `record_visit` or `track`."""

from visits.hits import LEFT_OUT, Batch, Hit, HitFlag, Software, user_visitor
from visits.ingest.calls import Call
from visits.ingest.classify.request_values import notes_of
from visits.ingest.classify.sources import arrival_of
from visits.ingest.reading.requests import RequestReader, routing_of
from visits.ingest.snapshot import as_headers


def add_call(reader: RequestReader, batch: Batch, call: Call) -> None:
    if call.request is None:
        hit = _hit_without_request(reader, call)
    else:
        path, _, routed, user, values = call.request
        headers = as_headers(values)
        resolved = reader.classifier.resolve(path, routed[0] or routing_of(routed, values))
        signs = HitFlag.TRUSTED if call.event else HitFlag.TRUSTED | HitFlag.SERVER
        seen = reader.seen(call.time, resolved, user, headers, signs)
        if call.path:
            path, query = _path_and_query(call.path)
            seen = seen._replace(
                path=reader.classifier.resolve(path, routing_of(routed, values)), query=query
            )
        if call.user and call.user != seen.account.id:
            # The request is someone else's, such as a payment provider's, and says nothing of this user.
            hit = _hit_without_request(reader, call._replace(path=call.path or path))
        elif reason := reader.why_event_left_out(seen, headers):
            batch.tally(call.time, LEFT_OUT, *reason)
            return
        else:
            hit = reader.classifier.hit(seen._replace(referrer=call.referrer or seen.referrer))
    if call.event:
        hit = hit._replace(page="", route="", event=call.event, properties=call.properties)
    batch.hits.append(hit)


def _hit_without_request(reader: RequestReader, call: Call) -> Hit:
    classifier = reader.classifier
    key = classifier.visitor_key(call.visitor, call.time) if call.visitor else ""
    path, query = _path_and_query(call.path)
    origin, referring_page = arrival_of(call.referrer, query, "", classifier.no_sources(*reader.listed_hosts))
    return Hit(
        call.time,
        user_visitor(call.user) if call.user else key,
        key,
        call.user,
        classifier.resolve(path).page,
        "",
        origin,
        Software(),
        "",
        notes=notes_of(query, ()),
        referrer=referring_page,
        signs=HitFlag.TRUSTED | HitFlag.ABSENT if call.event and not key else HitFlag.TRUSTED,
    )


def _path_and_query(address: str) -> tuple[str, str]:
    path, _, query = address.partition("#")[0].partition("?")
    return path, query
