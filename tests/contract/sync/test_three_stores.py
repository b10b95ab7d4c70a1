"""Runs of the state machine in `machine.py`, and proof that it notices each kind of fault."""

from contextlib import ExitStack

import pytest

from lorepath.domain import visibility
from lorepath.exchange.reconcile import joining, redactions
from lorepath.exchange.reconcile.redactions import Exchanged
from lorepath.exchange.sync import cycles, documents
from lorepath.exchange.sync.receiving import Receiver
from tests.conftest import SOAK
from tests.contract.sync.machine import Machine
from tests.contract.sync.team import Team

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


def never_at_rest(patch):
    """Each store writes the links in an order of its own, and sends whatever differs."""
    patch.setattr(documents, "has_news", lambda document, published: True)
    patch.setattr(documents, "of_links", lambda links, *rest: tuple(links))


def links_stay_home(patch):
    patch.setattr(documents, "of_links", lambda links, published, _: tuple(published))


def later_side_wins(patch):
    patch.setattr(joining, "merge_versions", lambda base, earlier, later: (later, []))


def purges_erase_anything(patch):
    patch.setattr(Receiver, "_is_covered", lambda *given: True)


def purges_erase_nothing(patch):
    patch.setattr(Receiver, "_purge", lambda *given: None)


def redactions_stay_home(patch):
    def untouched(ours, theirs):
        return Exchanged(ours.versions.history, theirs.versions.history, (), set(), set())

    patch.setattr(redactions, "exchanged", untouched)


def private_is_shared(patch):
    """Only the present tags and text count."""
    patch.setattr(visibility, "inherited", lambda *versions: None)


def cycles_are_kept(patch):
    patch.setattr(cycles, "break_new_cycles", lambda *given: None)


@pytest.mark.skipif(not SOAK, reason="it takes many runs; `make soak` has them")
@pytest.mark.parametrize(
    ("fault", "finding"),
    [
        (never_at_rest, "never come to rest"),
        (links_stay_home, "disagree"),
        (later_side_wins, "text is lost"),
        (purges_erase_anything, "text is lost"),
        (purges_erase_nothing, "purged memory"),
        (redactions_stay_home, "redacted text"),
        (private_is_shared, "private text"),
        (cycles_are_kept, "cycle"),
    ],
)
def test_the_machine_notices_a_broken_rule(tmp_path, fault, finding):
    for seed in range(100):
        (folder := tmp_path / str(seed)).mkdir()
        with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
            fault(patch)
            try:
                run(Team(folder, stack, folder / "ada.db"), seed, patch)
            except AssertionError as error:
                if finding in str(error):
                    return
    pytest.fail("No run noticed it.")
