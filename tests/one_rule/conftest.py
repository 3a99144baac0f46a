import pytest

from tests.one_rule.asking import NOW


@pytest.fixture(autouse=True)
def _a_fixed_day(db, time_machine):
    time_machine.move_to(NOW, tick=False)
