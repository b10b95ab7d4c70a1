"""The context that every edit needs: the store, the author, the rules and the current project."""

from typing import NamedTuple

from lorepath.history.feed import Signer
from lorepath.repository.checkouts import AtHand
from lorepath.repository.git import Repository
from lorepath.settings import CycleRule
from lorepath.stores.protocol import Store


class Editor(NamedTuple):
    store: Store
    signer: Signer
    cycle_rule: CycleRule
    # The current project, and its git repository if the project was given as a folder in one.
    project: str | None
    checkout: Repository | None
    refuses_secrets: bool
    at_hand: AtHand
    claimant: str
