"""Short ways to run the management commands."""

from io import StringIO

from django.core.management import call_command


def run(command, *words):
    """Return all that the command said, on either stream."""
    said = StringIO()
    call_command(command, *words, stdout=said, stderr=said)
    return said.getvalue()


def housekeeping():
    return run("housekeeping")


def add_site(name, hosts, zone=None):
    return run("add_site", name, "--host", *hosts, *(["--time-zone", zone] if zone else []))
