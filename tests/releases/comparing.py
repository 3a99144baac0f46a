"""A later release may say more than an earlier one did, but nothing that it said may change or go."""

from math import isclose

# Only in these does null mean "cannot be known". Elsewhere, as in `old_rank` or `user_id`, it is an answer.
_FIGURES = {"visitors", "users", "visits", "pageviews", "bounce_rate", "visit_seconds", "heat_map", "rows"}


def differences(then, now, place="answer", field=""):
    """Yields a line for each thing in `then` that `now` has changed or lost."""
    if field in _FIGURES and then in (None, ""):  # A CSV file has an empty cell for null.
        return
    if _is_table(then) and _is_table(now):
        # Programs read a row by position, so new columns go last.
        yield from differences(then["columns"], now["columns"][: len(then["columns"])], f"{place}.columns")
        then, now = _by_column(then), _by_column(now)
    if isinstance(then, dict) and isinstance(now, dict):
        then = _with_estimate_held(then, now)
        for name, value in then.items():
            if name in now:
                yield from differences(value, now[name], f"{place}.{name}", name)
            else:
                yield f"{place}.{name} is gone"
    elif isinstance(then, list) and isinstance(now, list):
        if len(then) != len(now):
            yield f"{place} had {len(then)} items, and has {len(now)}"
        for position, pair in enumerate(zip(then, now, strict=False)):
            yield from differences(*pair, f"{place}[{position}]")
    elif not _is_same(then, now):
        yield f"{place} was {then!r:.200}, and is {now!r:.1000}"


def _with_estimate_held(then, now):
    """As the changelog says, an estimate of more visitors than visits may now be just the visits."""
    visitors, visits = (str(then.get(name)) for name in ("visitors", "visits"))
    is_too_high = visitors.isdigit() and visits.isdigit() and int(visitors) > int(visits)
    return (
        {**then, "visitors": then["visits"]}
        if is_too_high and now.get("visitors") == then["visits"]
        else then
    )


def _is_table(value):
    return isinstance(value, dict) and {"columns", "rows"} <= value.keys()


def _by_column(table):
    rows = table["rows"] and [dict(zip(table["columns"], row, strict=False)) for row in table["rows"]]
    return {**table, "columns": [], "rows": rows}


def _is_same(then, now):
    if type(then) is type(now) is float:
        return isclose(then, now, rel_tol=1e-12)  # Sums in another order differ in the last digit.
    return type(then) is type(now) and then == now
