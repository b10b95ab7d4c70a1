"""The anchors that edits replaced, kept so that an undo can bring stale marks back.

They have names from the memory's text, so they stay out of the feed, and are erased with the text.
"""

from lorepath.domain.memory import Anchors, MemoryRecord
from lorepath.domain.records import Event
from lorepath.stores.meta import ANCHORS
from lorepath.stores.protocol import MetaRows, Store

_KEPT_PER_MEMORY = 50


def keeping(store: Store, old: MemoryRecord, new: MemoryRecord, event: Event) -> MetaRows:
    """Return the `WriteSet.meta` that keeps the anchors that `event` replaces, if it does."""
    if not old.anchors or not old.anchors.points_at_code or old.anchors == new.anchors:
        return {}
    kept = [*ANCHORS.get(store, old.id, []), [event.at, vars(old.anchors)]]
    return ANCHORS.put(old.id, kept[-_KEPT_PER_MEMORY:])


def by_event_time(store: Store, id: str) -> dict[int, Anchors]:
    kept = ANCHORS.get(store, id, [])
    return {at: Anchors(**values | {"files": tuple(values["files"])}) for at, values in kept}
