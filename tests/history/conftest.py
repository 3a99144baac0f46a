import pytest

from tests.history.scene import NOW


@pytest.fixture
def in_june(time_machine, redis):
    time_machine.move_to(NOW)
