"""The `status` report, the store's statistics and the start-up warnings."""

from lorepath.exchange.formats.memorygraph import takeover_record
from lorepath.results import Statistics, Status
from lorepath.stores.protocol import EVERY_MEMORY, Store
from lorepath.upgrade import StoreHandle, step


def statistics(store: Store) -> Statistics:
    memories_by_type = store.count_by("type", EVERY_MEMORY)
    totals = store.totals()
    counts = store.counts()
    return Statistics(
        total_memories=sum(memories_by_type.values()),
        memories_by_type=dict(sorted(memories_by_type.items())),
        total_relationships=counts.current_links,
        relationships_by_type=dict(sorted(totals.current_by_type.items())),
        ended_relationships=counts.ended_links,
        deleted_memories=counts.deleted_memories,
        average_importance=round(totals.importance, 4),
        average_confidence=round(totals.confidence, 4),
    )


def status(handle: StoreHandle) -> Status:
    with handle.snapshot() as store:
        memories = store.count(EVERY_MEMORY)
        counts = store.counts()
    # The other fields describe the real store, even if reads go to a temporary upgraded copy.
    original = handle.original
    with original.snapshot():
        description = original.describe()
        return Status(
            target=original.target,
            backend=original.backend.name,
            version=description.engine_version,
            memories=memories,
            relationships=counts.current_links,
            ended_relationships=counts.ended_links,
            deleted_memories=counts.deleted_memories,
            size_bytes=description.size_bytes,
            unfinished=original.unfinished(),
            notes=notes(handle),
        )


def notes(handle: StoreHandle) -> list[str]:
    """Return the warnings that the user should see at start-up."""
    with handle.snapshot() as readable:
        their_file = takeover_record.changed_original(readable)
    store = handle.original
    with store.snapshot():
        jobs, cautions = store.unfinished(), store.describe().cautions
    found = []
    if their_file:
        found.append(
            f"MemoryGraph's file {their_file} has changed since it was taken over. To bring the "
            f'changes in, run: lorepath import "{their_file}" --db "{store.target}"'
        )
    for job in jobs:
        if job == step.JOB:
            found.append("The store's upgrade is unfinished. Opening it for writing completes it.")
        else:
            found.append(f"`{job}` did not finish. Run it again to complete it.")
    return [*found, *cautions]
