"""Housekeeping as a process of its own. Each step is safe to cut short, so it may be killed at any time."""

import logging
import time
from contextlib import suppress
from itertools import count
from typing import NoReturn

from django import db

from tallyboard import data_loss
from tallyboard.app_data import registered_apps
from tallyboard.conf import get_config
from tallyboard.errors import REDIS_ERRORS, describe_outage
from visits.counters import processes
from visits.housekeeping import periodic

logger = logging.getLogger("tallyboard")

PAUSE_SECONDS = 5
_ROUNDS_A_MINUTE = 60 // PAUSE_SECONDS


def run_forever() -> NoReturn:
    """It outlasts any failure, and logs each new one once."""
    reported, rounds = "", count()
    while True:
        try:
            run_once(notifies=next(rounds) % _ROUNDS_A_MINUTE == 0)
        except Exception as error:
            is_outage = isinstance(error, REDIS_ERRORS)
            problem = describe_outage(error) if is_outage else repr(error)
            if problem != reported:
                logger.error("Housekeeping failed, and goes on trying. %s", problem, exc_info=not is_outage)
            reported = problem
        else:
            if reported:
                logger.warning("Housekeeping works again.")
            reported = ""
        time.sleep(PAUSE_SECONDS)


def run_once(*, notifies: bool = True) -> None:
    db.close_old_connections()
    periodic.run_if_due(notifies=notifies)
    periodic.seal_long_journals()
    periodic.tidy_this_machine()
    data_loss.watch_quietly()
    processes.note_housekeeping_worker(get_config().site, get_config().keep_days.model_dump_json())
    for app in registered_apps():
        with suppress(db.Error):  # The periodic work says, once a minute, that SQL cannot be used.
            for done in app.keep_house(is_asked_for=False):
                logger.info(done)
