"""The anchors that edits replaced, kept so that an undo can bring stale marks back.

They have names from the memory's text, so they stay out of the feed, and are erased with the text.
"""

from lorepath.domain.anchors import Anchors
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import Event
from lorepath.domain.vocabulary import WORK_TYPES
from lorepath.stores.meta import ANCHORS
from lorepath.stores.protocol import MetaRows, Store

_KEPT_PER_MEMORY = 50


def keeping(store: Store, old: MemoryRecord, new: MemoryRecord, event: Event) -> MetaRows:
    """Return the `WriteSet.meta` that keeps the anchors that `event` replaces, if it does."""
    if not old.anchors or old.anchors == new.anchors:
        return {}
    # For a task or problem the commit matters too: a later one that names its issue marks it stale.
    if not old.anchors.points_at_code and old.type not in WORK_TYPES:
        return {}
    import msgspec

    kept = [*ANCHORS.get(store, old.id, []), [event.at, msgspec.to_builtins(old.anchors)]]
    return ANCHORS.put(old.id, kept[-_KEPT_PER_MEMORY:])


def by_event_time(store: Store, id: str) -> dict[int, Anchors]:
    import msgspec

    kept = ANCHORS.get(store, id, [])
    return {at: msgspec.convert(values, Anchors) for at, values in kept}
