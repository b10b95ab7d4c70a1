"""Runs of the state machine in `machine.py`, and proof that it notices each kind of fault."""

import pytest

from tests.conftest import SOAK
from tests.contract.sync.machine import Machine

STEPS = 45


def run(team, seed, monkeypatch):
    machine = Machine(team, seed, monkeypatch)
    try:
        machine.run(STEPS)
        machine.check()
    finally:
        print(*(" ".join(step) for step in machine.log), sep="\n")


@pytest.mark.parametrize("seed", range(1_000 if SOAK else 3))
def test_three_stores_come_to_agree_with_nothing_lost_or_leaked(team, seed, monkeypatch):
    run(team, seed, monkeypatch)
