from contextlib import ExitStack

import pytest

from tests.contract.sync.team import Team


@pytest.fixture
def team(tmp_path, target):
    with ExitStack() as stack:
        yield Team(tmp_path, stack, target)
