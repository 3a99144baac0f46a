"""Each release's files give that release's answers in today's code."""

from functools import cache
from operator import itemgetter

import pytest

from tests.releases.comparing import differences
from tests.releases.opening import ask
from tests.releases.scene import all_releases

RELEASES = {release.name: release for release in all_releases()}
RECORDED = {name: release.recorded() for name, release in RELEASES.items()}
CASES = [
    (name, way, topic)
    for name, release in RELEASES.items()
    for way, topics in release.ways.items()
    for topic in topics
]


@pytest.fixture(scope="module")
def answers(database_server_url):
    """Open a release in a way when a test first needs it, so that each worker opens only its share."""

    @cache
    def ask_all(name, way):
        questions = {topic: [one["ask"] for one in recorded] for topic, recorded in RECORDED[name].items()}
        return ask(RELEASES[name], way, questions, server_url=database_server_url)

    return ask_all


@pytest.mark.parametrize(("name", "way", "topic"), CASES)
def test_the_answers_are_those_of_the_release(answers, database_server_url, name, way, topic):
    release, problems = RELEASES[name], []
    for recorded, now in zip(RECORDED[name][topic], answers(name, way)[topic], strict=True):
        then, crashed = recorded["answer"], isinstance(now, dict) and now.get("crashed")
        if database_server_url and not crashed and (field := release.collated.get(recorded["ask"])):
            then, now = (sorted(records, key=itemgetter(field)) for records in (then, now))
        found = [crashed] if crashed else list(differences(then, now))
        if found := [line for line in found if line not in release.corrections.get(topic, ())]:
            problems += [recorded["ask"], *(f"    {line}" for line in found[:10])]
    assert not problems, "\n".join(problems)


@pytest.mark.parametrize("name", RELEASES)
def test_every_recorded_topic_is_asked(name):
    assert set(RECORDED[name]) == {topic for topics in RELEASES[name].ways.values() for topic in topics}
