"""Whether someone's browser or program is waiting for this work, so that it must not take long."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_in_request = ContextVar("tallyboard_in_request", default=False)


@contextmanager
def answering_a_request() -> Iterator[None]:
    token = _in_request.set(True)
    try:
        yield
    finally:
        _in_request.reset(token)


def is_in_request() -> bool:
    return _in_request.get()
