"""Takes one user out of all that a site stores."""

from functools import partial

from more_itertools import consume

from tallyboard.databases import after_commit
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
    was_known, digest = number_of(site, user) is not None, digest_of_user(user)
    noted = {note.digest for note in erasures.noted_erasures(site)}
    if was_known or (site.is_looked_after_here() and (noted or catalogue.read_head(site.name).pk)):
        erasures.detach_user(site, user, digest)
    elif digest not in noted:
        return False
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
    # If a host's transaction rolls back, housekeeping does it again.
    after_commit(partial(erasures.forget_notes, site, notes), catalogue.database())
    return was_named
