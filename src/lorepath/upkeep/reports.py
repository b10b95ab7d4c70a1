"""`status` and the statistics."""

from lorepath.model import Statistics, Status
from lorepath.stores.protocol import Filter, Store
from lorepath.upkeep import takeover


def statistics(store: Store) -> Statistics:
    by_type, totals, counts = store.count_by_type(Filter()), store.totals(), store.counts()
    return Statistics(
        total_memories=sum(by_type.values()),
        memories_by_type=dict(sorted(by_type.items())),
        total_relationships=counts.current_links,
        relationships_by_type=dict(sorted(totals.current_by_type.items())),
        ended_relationships=counts.ended_links,
        deleted_memories=counts.deleted_memories,
        average_importance=round(totals.importance, 4),
        average_confidence=round(totals.confidence, 4),
    )


def status(store: Store) -> Status:
    counts, engine = store.counts(), store.describe()
    return Status(
        target=store.target,
        backend=store.backend,
        version=str(engine["version"]),
        memories=store.count(Filter()),
        relationships=counts.current_links,
        ended_relationships=counts.ended_links,
        deleted_memories=counts.deleted_memories,
        size_bytes=int(engine["size_bytes"]) if "size_bytes" in engine else None,
        unfinished=store.unfinished(),
        notes=notes(store),
    )


def notes(store: Store) -> list[str]:
    """What the user should hear about at start-up."""
    unfinished = [f"`{name}` did not finish. Run it again to complete it." for name in store.unfinished()]
    return takeover.notes(store) + unfinished + store.cautions()
