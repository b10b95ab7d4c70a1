"""`doctor`: check a store, and rebuild its indexes and other derived data."""

from functools import partial

from lorepath.algorithms import detection
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord, end_keys
from lorepath.edits import secrets
from lorepath.exchange.sync import automatic
from lorepath.model import Progress
from lorepath.results import Checkup
from lorepath.search.indexing.index import entry
from lorepath.search.paging import PageRequest
from lorepath.stores import rows
from lorepath.stores.protocol import Store, Terms, WriteSet

_REWRITTEN_AT_ONCE = 500


def examine(store: Store, progress: Progress) -> Checkup:
    """Check the store, and change nothing. Call it inside a snapshot."""
    faults = store.check()
    problems = [fault.text for fault in faults]
    for job in store.unfinished():
        problems.append(f"The job `{job}` is unfinished. Run it again to complete it.")
    if any(fault.is_damage for fault in faults):
        return Checkup(ok=False, problems=problems, repaired=[], memories_checked=0, cycles=0)

    checked = misindexed = wrong_flags = 0
    for batch in rows.memory_batches(store):
        misindexed += _count_misindexed(store, batch)
        wrong_flags += len(_with_wrong_hidden_flag(store, [memory.key for memory in batch]))
        checked += len(batch)
        progress("Checking", checked, None)
    if misindexed:
        problems.append(f"{misindexed:,} memories disagree with the search index.")
    if wrong_flags:
        problems.append(
            f"{wrong_flags:,} links are hidden or shown wrongly, given which memories are deleted."
        )
    return Checkup(
        ok=not problems,
        problems=problems,
        repaired=[],
        memories_checked=checked,
        cycles=detection.detect(store, detection.CycleQuery(), PageRequest(limit=1)).total_count,
        secrets=len(secrets.in_store(store, progress)),
        notes=automatic.failures(store),
    )


def repair(store: Store, progress: Progress) -> Checkup:
    with store.snapshot():
        before = examine(store, progress)
    with store.job("repair"):
        store.reset_derived()
        done = 0
        for keys in rows.key_batches(store, _REWRITTEN_AT_ONCE):
            store.write(partial(_plan_rebuild, store, keys))
            done += len(keys)
            progress("Rebuilding", done, None)
    with store.snapshot():
        after = examine(store, progress)
    after.repaired = [problem for problem in before.problems if problem not in after.problems]
    return after


def _count_misindexed(store: Store, memories: list[MemoryRecord]) -> int:
    indexed = store.indexed([memory.key for memory in memories])
    return sum(
        _unordered(indexed.get(memory.key, {})) != _unordered(entry(memory).terms)
        for memory in memories
    )


def _unordered(terms: Terms) -> dict[int, set[str]]:
    return {code: set(text.split(" ")) for code, text in terms.items()}


def _with_wrong_hidden_flag(store: Store, keys: list[int]) -> list[LinkRecord]:
    """Return the links whose `hidden` flag is wrong. It must be set iff an endpoint is deleted."""
    links = store.links(keys, "all", outgoing_only=True)
    ends = store.refs(end_keys(links))
    # Skip links with a missing endpoint, which `Store.check` reports.
    whole = [link for link in links if link.target in ends]
    return [link for link in whole if link.hidden != any(ends[key].deleted for key in link.ends)]


def _plan_rebuild(store: Store, keys: list[int]) -> tuple[WriteSet, None]:
    writes = WriteSet(
        memories=list(map(entry, rows.memories_in_order(store, keys))),
        links=_with_wrong_hidden_flag(store, keys),
    )
    return writes, None
