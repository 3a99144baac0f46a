"""The process that opens the data and answers questions. It is the same for a release and for today's code.

It reads {"first": a command, "topics": [questions, ...]} on standard input, and prints the answers.
"""

import json
import sys
import traceback
from contextlib import redirect_stdout
from importlib import import_module

import django
import time_machine
from django.conf import settings
from django.core.management import call_command
from django.test import override_settings

from tests.releases.plain import plain
from tests.releases.scene import release_of_this_process


def answer(question, names):
    try:
        return plain(eval(question, names))
    except Exception:
        return {"crashed": traceback.format_exc(limit=-3)}


def answer_all(first, topics, clock):
    vocabulary = import_module(release_of_this_process().vocabulary)  # It needs Django to be set up.
    names = {name: getattr(vocabulary, name) for name in vocabulary.__all__} | {"wait": clock.shift}
    call_command(*first, verbosity=0)
    # Asking must not be counted as traffic.
    uncounted = [name for name in settings.MIDDLEWARE if not name.endswith(".VisitMiddleware")]
    with override_settings(MIDDLEWARE=uncounted):
        return [[answer(question, names) for question in questions] for questions in topics]


if __name__ == "__main__":
    # The clock is never let go, because exit handlers write too.
    clock = time_machine.travel(release_of_this_process().now, tick=False).start()
    with redirect_stdout(sys.stderr):
        django.setup()
        answers = answer_all(**json.load(sys.stdin), clock=clock)
    json.dump(answers, sys.stdout)
