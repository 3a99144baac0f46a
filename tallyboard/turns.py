"""Lets processes take turns at a job. It works also when Redis is full."""

from pathlib import Path

from tallyboard.scripts import Script

_count = Script(Path(__file__).with_name("rate.lua"))


def is_my_turn(key: str, seconds: int) -> bool:
    """True for one caller in each window."""
    return _count([key], [seconds])[0] == 1
