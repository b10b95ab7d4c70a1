"""Reconciling incoming rows (from an import or a sync) with the stored ones. It is idempotent."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice

from lorepath.base.batches import batched
from lorepath.base.text import quoted
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord, Row
from lorepath.edits.secrets import Screen
from lorepath.exchange.reconcile import links, memories
from lorepath.exchange.reconcile.aftermath import Aftermath
from lorepath.exchange.reconcile.policy import Policy
from lorepath.exchange.reconcile.settling import settle
from lorepath.history import purges
from lorepath.results import ImportReport
from lorepath.stores import rows
from lorepath.stores.protocol import Store

__all__ = ["Policy", "add_up", "import_rows", "tally"]

_DANGLING = "relationships with an end that does not exist"
_DANGLING_NAMED = 5
_MEMORIES_NAMED = 20


def import_rows(
    store: Store,
    given: Iterable[Row],
    policy: Policy = Policy(),
    *,
    screen: Screen | None = None,
    aftermath: Aftermath | None = None,
    on_batch: Callable[[int], object] = lambda done: None,
) -> ImportReport:
    """Reconcile `given` with the store. Call it in a job. `on_batch` gets the rows done so far."""
    report = ImportReport(format="")
    with store.snapshot():
        aftermath = aftermath or Aftermath(store.watermark())
    waiting: list[LinkRecord] = []
    done = 0
    for whole_batch in rows.row_batches(given):
        batch = screen.admitted(whole_batch) if screen else whole_batch
        if memory_rows := [row for row in batch if isinstance(row, MemoryRecord)]:
            add_up(
                report, store.write(partial(memories.plan, store, memory_rows, policy, aftermath))
            )
        if link_rows := [row for row in batch if isinstance(row, LinkRecord)]:
            waiting += _import_links(store, link_rows, policy, report, aftermath)
        done += len(whole_batch)
        on_batch(done)
    # Retry the links with a missing endpoint, which may have come later in the file.
    dangling: list[LinkRecord] = []
    for link_rows in batched(waiting, rows.BATCH):
        dangling += _import_links(store, link_rows, policy, report, aftermath)
    tally(report.left_out, {_DANGLING: len(dangling)})
    report.notes += map(_note_on_dangling, dangling[:_DANGLING_NAMED])
    settle(store, aftermath)
    report.notes += _notes(store, policy, aftermath)
    return report


def _notes(store: Store, policy: Policy, aftermath: Aftermath) -> Iterator[str]:
    for id, reason in islice(aftermath.conflicts.items(), _MEMORIES_NAMED):
        yield f"A conflict in {quoted(id)}. {reason}"
    for id, reason in islice(aftermath.held_back.items(), _MEMORIES_NAMED):
        yield f"Held back {quoted(id)}. {reason}"
    if policy.from_lorepath and (returned := _purged_before(store, aftermath)):
        named = ", ".join(map(quoted, sorted(returned)[:_MEMORIES_NAMED]))
        yield f"This has brought back {len(returned):,} that had been purged: {named}."


def _purged_before(store: Store, aftermath: Aftermath) -> set[str]:
    """Return the ids of newly added memories that the change feed shows were purged earlier."""
    if aftermath.is_sync or not aftermath.added:
        return set()
    with store.snapshot():
        return aftermath.added & purges.ever_removed(store)


def tally(totals: dict[str, int], more: Mapping[str, int]) -> None:
    """Add the counts in `more` to `totals`, skipping zeros."""
    for name, count in more.items():
        if count:
            totals[name] = totals.get(name, 0) + count


def add_up(report: ImportReport, batch: ImportReport) -> None:
    """Add one batch's counts and lists to the report of the whole import."""
    for name, value in vars(batch).items():
        if isinstance(value, dict):
            tally(getattr(report, name), value)
        elif value:
            setattr(report, name, getattr(report, name) + value)


def _import_links(
    store: Store,
    given: list[LinkRecord],
    policy: Policy,
    report: ImportReport,
    aftermath: Aftermath,
) -> list[LinkRecord]:
    """Import a batch of links, and return those with a missing endpoint."""
    batch, dangling = store.write(partial(links.plan, store, given, policy, aftermath))
    add_up(report, batch)
    return dangling


def _note_on_dangling(link: LinkRecord) -> str:
    source, target = link.from_id, link.to_id
    # If the file had only names, we generated the ids, so show the names that the user knows.
    names = link.extra.get("names")
    if isinstance(names, list) and len(names) == 2:
        source, target = names
    return (
        f"Left out {quoted(source)} {link.type} {quoted(target)}: one of its ends does not exist."
    )
