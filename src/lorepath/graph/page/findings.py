"""The review's two lists that depend on the whole store: secrets and near copies."""

from lorepath.edits import secrets
from lorepath.graph.page.following import Follower
from lorepath.model import unwatched
from lorepath.search.duplicates import NearCopies
from lorepath.stores.protocol import EVERY_MEMORY, Store


class Secrets:
    def __init__(self) -> None:
        # By memory key: the kinds of secret that it holds, and where.
        self.places: dict[int, str] = {}

    def catch_up(self, store: Store, changed: set[int] | None) -> None:
        found = secrets.in_store(store, unwatched, changed)
        for key in list(self.places) if changed is None else changed:
            self.places.pop(key, None)
        self.places |= {ref.key: found[id] for id, ref in store.find(found).items()}


class Copies(NearCopies):
    def catch_up(self, store: Store, changed: set[int] | None) -> None:
        self.update(store, EVERY_MEMORY, changed)


SECRETS = Follower(Secrets)
COPIES = Follower(Copies)
