from tests.support.people import stored_keys
from tests.visits.test_personal import site  # noqa: F401
from visits.store.memory import _list_keys


def test_the_keys_of_segments_and_campaigns_are_listed_without_scanning(site):  # noqa: F811
    for kind, keys in _list_keys(site).items():
        assert set(keys) >= set(stored_keys(f"*:{kind}:*")) != set()
