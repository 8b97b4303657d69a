"""A few of the random histories. `tools/dev stress histories` runs thousands."""

import pytest

from stress.histories.history import run_history


@pytest.mark.parametrize("seed", range(30))
def test_access_never_widens_and_every_door_recovers(seed):
    run_history(seed)


def test_a_seed_always_gives_the_same_history():
    assert run_history(7) == run_history(7)
