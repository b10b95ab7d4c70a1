"""A store's metadata: small tables of JSON values by name. They are never exported or synced."""

from collections.abc import Collection
from typing import Any, NamedTuple

from lorepath.stores.protocol import MetaRows, Store


class Table(NamedTuple):
    """A metadata table. `put`, `remove` and `clear` only return rows for `WriteSet.meta`."""

    name: str

    def get(self, store: Store, name: str, default: Any = None) -> Any:
        return store.meta(self.name, [name]).get(name, default)

    def read(self, store: Store, names: Collection[str] | None = None) -> dict[str, Any]:
        """Return the rows with these names, or all rows."""
        return store.meta(self.name, names)

    def put(self, name: str, value: object) -> MetaRows:
        return {(self.name, name): value}

    def remove(self, names: Collection[str]) -> MetaRows:
        return {(self.name, name): None for name in names}

    def clear(self, store: Store) -> MetaRows:
        return self.remove(self.read(store))


# By memory id: the anchors that its latest edits replaced, for an undo.
ANCHORS = Table("earlier_anchors")
# By project: has a row while a person has its automatic sync turned on.
AUTO_SYNC = Table("auto_sync")
# By task id: who has claimed it, and until when.
CLAIMS = Table("claims")
# By project: the folders in which it has been checked out, and its first commit.
CHECKOUTS = Table("checkouts")
# By the ids of both ends, sorted, as JSON: when a person dismissed that missing link.
DISMISSED = Table("dismissed_links")
# By path: the backups that were saved before rollbacks on a graph server.
KEPT_COPIES = Table("kept_copies")
# By name: the relationship types that imports and users have added.
LINK_TYPES = Table("relationship_types")
# By source: the result of its last import. Any other write to a mirror's rows clears the table.
MIRROR_CACHE = Table("mirror_cache")
# By project: the time of the commit that `init` last mirrored.
MIRRORED_COMMITS = Table("mirrored_commits")
# By memory id: what was known of it when it was purged. See `history/purges.py`.
PURGES = Table("purges")
# By memory id: the redactions that a rollback undid, or none if it undid a purge.
RETURNED = Table("returned_by_rollback")
# By reviewer: their progress in the web page's Review view.
REVIEWS = Table("reviews")
# Has a row while erased text may linger in the store's files.
SCRUB = Table("scrub")
# By project: its sync remote and branch, and how far it has been synced.
SYNC = Table("sync")
# By path: the state of the MemoryGraph file that the store was imported from.
TAKEN_OVER = Table("taken_over")
# By workspace root: the timestamp of the last imported Tana export.
TANA_AGES = Table("tana_age")
# The progress of a format upgrade.
UPGRADE = Table("upgrade")

TABLES = [value for value in list(globals().values()) if isinstance(value, Table)]
