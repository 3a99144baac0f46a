"""The public API as facts: {subject: [fact, ...]}. Run in a release, `describe` made its snapshot."""

from tests.releases.surface import python, routes, site


def describe():
    return {**python.describe(), **site.describe(), **routes.describe()}


def losses(then, now):
    """Yields what would break a program written for `then`. Only a requirement may go, and none may come."""
    for subject, facts in then.items():
        if subject not in now:
            yield f"{subject} is gone"
            continue
        for fact in facts:
            if fact not in now[subject] and not fact.startswith("requires "):
                yield f"{subject} has lost: {fact}"
        for fact in now[subject]:
            if fact not in facts and fact.startswith("requires ") and not _is_within_an_addition(fact, facts):
                yield f"{subject} now {fact}"


def _is_within_an_addition(requirement, facts):
    """A new, optional object in a request's body may have required fields of its own."""
    owner = requirement.removeprefix("requires ").rpartition(".")[0]
    return "." in owner and f"takes {owner}" not in facts
