"""Takes one user out of all that a site stores."""

from more_itertools import consume

from visits.counters import erasures
from visits.counters.sites import Site
from visits.counters.users import number_of
from visits.history import catalogue
from visits.history.edits import digest_of_user
from visits.history.rewriting import erase_users
from visits.queries.visitors import settle_visitors
from visits.values import user_text


def erase_user(site: Site, user_id: object) -> bool:
    """Forget the user, in steps that are short for Redis, and say whether the site knew them.

    Their events are deleted, and their visits become anonymous ones. Opt-outs and campaign entries go too:
    if the id comes back, it is a stranger's, who may be sent anything. Totals and HyperLogLogs hold no id,
    and stay. If it is cut short, housekeeping finishes it.
    """
    user = user_text(user_id)
    was_known = number_of(site, user) is not None
    if not (was_known or erasures.noted_erasures(site) or catalogue.read_head(site.name).pk):
        return False
    if was_known or site.is_looked_after_here():
        erasures.detach_user(site, user, digest_of_user(user))
    return finish_erasures(site) or was_known


def finish_erasures(site: Site) -> bool:
    """Do what is left of each noted erasure, and return whether history named any of those users."""
    notes, head = erasures.noted_erasures(site), catalogue.read_head(site.name)
    numbers = [note.number for note in notes if note.number is not None]
    if numbers:
        erasures.leave_lists(site, numbers)
    for number in numbers:
        erasures.clear_number(site, number)
    tombstones = {note.digest: note.mark for note in notes if note.digest} | head.tombstones
    if tombstones:
        consume(settle_visitors(site))  # Or those days would count the user under their new mark too.
    was_named = bool(tombstones) and erase_users(site, tombstones)
    erasures.forget_notes(site, notes)
    return was_named
