"""A cache that lets an import skip a source that is unchanged since its last import.

Only imports change a mirror's nodes and links. Importing a source renews its entry, and any other
import that writes mirror rows clears the cache. A purge or restore is detected by the nodes' keys.
"""

import secrets
from collections.abc import Callable
from typing import Any, NamedTuple

from lorepath.domain.vocabulary import TANA_NODE
from lorepath.results import ImportReport
from lorepath.stores import rows
from lorepath.stores.meta import MIRROR_CACHE
from lorepath.stores.protocol import Filter, Store, WriteSet
from lorepath.version import READER


class Cache(NamedTuple):
    """The cache entry for one source."""

    store: Store
    # The source's cache key, and the memory type of its nodes.
    name: str
    node_type: str

    def report(self, digest: Callable[[], str]) -> ImportReport | None:
        """Return the cached report, or None if anything changed. `digest` hashes the source."""
        with self.store.snapshot():
            entry = MIRROR_CACHE.get(self.store, self.name, {})
            if "report" not in entry or entry["state"] != self._state(digest()):
                return None
            return None if self.store.unfinished() else ImportReport(**entry["report"])

    def begin(self) -> str:
        """Invalidate the entry before an import, and return the token that `finish` needs."""
        token = secrets.token_hex(8)
        rows.apply(self.store, self._setting({"token": token}))
        return token

    def finish(self, token: str, digest: str, report: ImportReport) -> None:
        """Cache the report, unless it has kept nodes or notes, which a re-import must revisit."""
        if report.kept or report.notes:
            return
        lasting = ("format", "memories", "relationships", "relationships_by_type", "left_out")
        counts = {name: getattr(report, name) for name in lasting}

        def plan() -> tuple[WriteSet, None]:
            # On a server, another import may have run meanwhile.
            if MIRROR_CACHE.get(self.store, self.name) != {"token": token}:
                return WriteSet(), None
            return self._setting({"state": self._state(digest), "report": counts}), None

        self.store.write(plan)

    def _state(self, digest: str) -> str:
        keys = self.store.keys(Filter(memory_types=(self.node_type,)))
        return f"{READER} {digest} {len(keys)} {sum(keys)}"

    def _setting(self, entry: dict[str, Any]) -> WriteSet:
        return WriteSet(meta=MIRROR_CACHE.put(self.name, entry))


def tana_cache(store: Store) -> Cache:
    """Return the entry for all Tana workspaces: importing one can change nodes another shares."""
    return Cache(store, "tana", TANA_NODE)
