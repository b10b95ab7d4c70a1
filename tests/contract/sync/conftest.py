from contextlib import ExitStack

import pytest

from tests.contract.sync.team import Team


@pytest.fixture
def team(tmp_path, target):
    with ExitStack() as stack:
        yield Team(tmp_path, stack, target)


@pytest.fixture
def ada(team):
    return team.member("ada")


@pytest.fixture
def bob(team):
    return team.member("bob", "--depth", "1")
