"""The review's two lists that depend on the whole store: secrets and near copies."""

from bisect import bisect_right
from typing import Any, cast

from lorepath.edits import secrets
from lorepath.graph.page.following import Follower
from lorepath.search.duplicates import NearCopies
from lorepath.stores.protocol import EVERY_MEMORY, Store


class Secrets:
    def __init__(self) -> None:
        # By memory key: the kinds of secret that it holds, and where.
        self.places: dict[int, str] = {}

    def catch_up(self, store: Store, changed: set[int] | None) -> None:
        scanned = store if changed is None else cast(Store, _Narrowed(store, changed))
        found = secrets.in_store(scanned, lambda stage, done, total: None)
        for key in list(self.places) if changed is None else changed:
            self.places.pop(key, None)
        self.places |= {ref.key: found[id] for id, ref in store.find(found).items()}


class _Narrowed:
    """A store whose `scan` finds only some memories."""

    def __init__(self, store: Store, keys: set[int]) -> None:
        self._store = store
        self._keys = sorted(keys)

    def scan(self, after: int, limit: int, **_: object) -> list[int]:
        start = bisect_right(self._keys, after)
        return self._keys[start : start + limit]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)


class Copies(NearCopies):
    def catch_up(self, store: Store, changed: set[int] | None) -> None:
        self.update(store, EVERY_MEMORY, changed)


SECRETS = Follower(Secrets)
COPIES = Follower(Copies)
