"""docs/public-api.md names only what exists, and leaves out nothing that was released."""

import json
import re

import pytest

from tests.releases.scene import ROOT, all_releases
from tests.releases.surface import describe
from tests.releases.surface.python import resolve

PAGE = (ROOT / "docs" / "public-api.md").read_text(encoding="utf-8")
SECTIONS = dict(section.split("\n", 1) for section in PAGE.split("\n## ")[1:])


@pytest.fixture(params=all_releases(), ids=str)
def released(request):
    """Return the public API of each release in turn."""
    return json.loads(request.param.surface.read_bytes())


def rows(heading):
    """For each row of the section's tables, the names in backticks in each cell."""
    lines = [line for line in SECTIONS[heading].splitlines() if line.startswith("| `")]
    assert lines, heading
    return [[re.findall("`(.+?)`", cell) for cell in line.split("|")[1:-1]] for line in lines]


def named(heading):
    return {name for row in rows(heading) for name in row[0]}


def of_kind(kind, surface):
    return {subject.removeprefix(f"{kind} ") for subject in surface if subject.startswith(f"{kind} ")}


def python_names():
    """A row has a module, its names, and the members of the first of those."""
    for [module], names, members in rows("Python"):
        yield from ((module, name) for name in names)
        yield from ((module, f"{names[0]}.{member}") for member in members)


def test_each_python_name_exists():
    assert [(module, name) for module, name in python_names() if resolve(module, name) is None] == []


def test_each_module_and_name_of_a_release_is_listed(released):
    names = [tuple(subject.split(":")) for subject in of_kind("python", released)]
    assert {module for module, _ in names} <= named("Python")
    # The page gives operators, and the members of what is returned, in words.
    assert {one for one in names if not re.search(r"__|\(\)", one[1])} <= set(python_names())


@pytest.mark.parametrize(
    ("heading", "kind"),
    [
        ("Commands", "command"),
        ("Settings", "setting"),
        ("Environment variables", "variable"),
        ("Permissions", "permission"),
        ("System checks", "check"),
    ],
)
def test_a_list_has_all_of_a_release_and_only_what_exists(released, heading, kind):
    listed = named(heading)
    for pattern in [name for name in listed if "*" in name]:
        listed.remove(pattern)
        listed |= {pattern.replace("*", action) for action in ("add", "change", "delete", "view")}
    assert of_kind(kind, released) <= listed <= of_kind(kind, describe())


def test_each_command_has_its_flags(released):
    today = describe()

    def flags(facts):
        return {fact.split()[0] for fact in facts if re.match(r"--\S+ takes", fact)}

    for [command], _, listed in rows("Commands"):
        subject = f"command {command}"
        assert flags(released.get(subject, ())) <= set(listed) <= flags(today[subject])


def test_each_route_exists_and_each_operation_of_a_release_is_listed(released):
    def paths(kind, surface):
        return {re.sub(r"<.+?>|\{.+?\}", "*", name.split()[-1]) for name in of_kind(kind, surface)}

    listed = {
        re.sub("[A-Z]{2,}", "*", path)
        for [start], routes in rows("Routes")
        for path in [start + route for route in routes] or [start]
    }
    assert paths("operation", released) <= listed <= paths("route", describe())


def test_the_signal_exists():
    for [name], _ in rows("Signals"):
        assert callable(resolve(*name.rsplit(".", 1)).connect)
