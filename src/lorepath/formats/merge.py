"""Bringing rows into a store so that doing it twice changes nothing."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from lorepath import link_types
from lorepath.batches import batched
from lorepath.model import ImportReport
from lorepath.records import UNTIMED, LinkRecord, MemoryRecord, Ref, Row, stable_id
from lorepath.search.index import entry
from lorepath.stores import rows
from lorepath.stores.protocol import NOW, Change, Store
from lorepath.text import quoted
from lorepath.vocabulary import TANA_NODE

# Given the stored memory and the file's version of it, says which version is to stand.
Reconcile = Callable[[MemoryRecord, MemoryRecord], MemoryRecord]

# Why rows were left out.
_DANGLING = "relationships with an end that does not exist"
_DELETED_HERE = "memories that are deleted here (restore brings one back)"
_OURS_KEPT = "memories whose version here was kept"
_DANGLING_NAMED = 5


class _MemoryOutcome(NamedTuple):
    added: int
    updated: int
    left_out: Counter[str]


class _LinkOutcome(NamedTuple):
    # The links that have both their ends, and those that don't.
    whole: list[LinkRecord]
    dangling: list[LinkRecord]
    added: int
    ended: int


def newer(stored: MemoryRecord, given: MemoryRecord) -> MemoryRecord:
    return stored if stored.updated > given.updated else given


def merge(
    store: Store,
    given: Iterable[Row],
    *,
    reconcile: Reconcile = newer,
    on_batch: Callable[[int], object] = lambda done: None,
) -> ImportReport:
    """Call it inside a job. `on_batch` is told how many rows are done."""
    report = ImportReport(format="")
    waiting: list[LinkRecord] = []
    done = 0
    for batch in rows.row_batches(given):
        if memories := [row for row in batch if isinstance(row, MemoryRecord)]:
            _merge_memories(store, memories, reconcile, report)
        if links := [row for row in batch if isinstance(row, LinkRecord)]:
            waiting += _merge_links(store, links, report)
        done += len(batch)
        on_batch(done)
    # A link may stand in the file before one of its ends.
    dangling: list[LinkRecord] = []
    for links in batched(waiting, rows.BATCH):
        dangling += _merge_links(store, links, report)
    tally(report.left_out, {_DANGLING: len(dangling)})
    report.notes += map(_note_on_dangling, dangling[:_DANGLING_NAMED])
    return report


def tally(totals: dict[str, int], more: Mapping[str, int]) -> None:
    """Add to a report's counts. A count of none is not listed."""
    for name, count in more.items():
        if count:
            totals[name] = totals.get(name, 0) + count


def _note_on_dangling(link: LinkRecord) -> str:
    source, target = link.from_id, link.to_id
    # Where a file has only names, the ids are ours and would mean nothing to its owner.
    names = link.extra.get("names")
    if isinstance(names, list) and len(names) == 2:
        source, target = names
    return (
        f"Left out {quoted(source)} {link.type} {quoted(target)}: one of its ends does not exist."
    )


# Memories


def _merge_memories(
    store: Store, given: list[MemoryRecord], reconcile: Reconcile, report: ImportReport
) -> None:
    outcome = store.write(partial(_plan_memories, store, given, reconcile))
    report.memories += len(given)
    report.memories_added += outcome.added
    report.memories_updated += outcome.updated
    tally(report.left_out, outcome.left_out)


def _plan_memories(
    store: Store, given: list[MemoryRecord], reconcile: Reconcile
) -> tuple[Change, _MemoryOutcome]:
    stored = rows.memories_by_id(store, [memory.id for memory in given])
    changed: dict[str, MemoryRecord] = {}
    left_out: Counter[str] = Counter()
    for memory in given:
        # A file may have one id twice.
        old = changed.get(memory.id) or stored.get(memory.id)
        if old is None:
            changed[memory.id] = memory
            continue
        if old.deleted is not None and memory.deleted is None:
            left_out[_DELETED_HERE] += 1
            continue
        new = replace(reconcile(old, memory), deleted=old.deleted)
        changes_owner = (old.type == TANA_NODE) != (new.type == TANA_NODE)
        if new != old and not changes_owner:
            changed[memory.id] = new
        elif old.title != memory.title or old.content != memory.content:
            left_out[_OURS_KEPT] += 1
    added = len(changed.keys() - stored.keys())
    change = Change(memories=list(map(entry, changed.values())))
    return change, _MemoryOutcome(added=added, updated=len(changed) - added, left_out=left_out)


# Links


def _merge_links(store: Store, given: list[LinkRecord], report: ImportReport) -> list[LinkRecord]:
    """Returns the links that lack an end."""
    outcome = store.write(partial(_plan_links, store, given))
    report.relationships += len(outcome.whole)
    report.relationships_added += outcome.added
    report.relationships_ended += outcome.ended
    tally(report.relationships_by_type, Counter(link.type for link in outcome.whole))
    return outcome.dangling


def _plan_links(store: Store, given: list[LinkRecord]) -> tuple[Change, _LinkOutcome]:
    ends = store.find({id for link in given for id in (link.from_id, link.to_id)})
    whole = []
    dangling = []
    for link in given:
        if link.from_id in ends and link.to_id in ends:
            whole.append(link)
        else:
            dangling.append(link)

    # A link without an id is known by its ends and type.
    ids = [link.id or stable_id(*link.identity) for link in whole]
    stored = store.links_by_id(ids)
    new: dict[str, LinkRecord] = {}
    ended: dict[str, LinkRecord] = {}
    for id, link in zip(ids, whole, strict=True):
        old = stored.get(id)
        if old is None:
            new[id] = link
        elif old.valid_until is None and link.valid_until is not None:
            # Only this way round: a link that has ended here stays ended.
            ended[id] = replace(
                old, valid_until=link.valid_until, invalidated_by=link.invalidated_by
            )
    added = _links_to_add(store, new, ends, ended)
    change = Change(
        links=[*added, *ended.values()],
        meta=link_types.meta_for(store, (link.type for link in added)),
    )
    return change, _LinkOutcome(whole, dangling, added=len(added), ended=len(ended))


def _links_to_add(
    store: Store,
    new: dict[str, LinkRecord],
    ends: dict[str, Ref],
    ended: dict[str, LinkRecord],
) -> list[LinkRecord]:
    """At most one current link has each identity, so a second is added as having ended at once."""
    pairs = {(ends[link.from_id].key, ends[link.to_id].key) for link in new.values()}
    current_ids = {
        link.identity: link.id for link in store.links_between(pairs, NOW) if link.id not in ended
    }
    added = []
    for id, given in new.items():
        link = _completed(given, id, ends[given.from_id], ends[given.to_id])
        first_id = id
        if link.valid_until is None:
            first_id = current_ids.setdefault(link.identity, id)
        is_repeat = first_id != id
        # Without an id of its own, it can only be the link that is here already.
        if not given.id and (is_repeat or link.hidden):
            continue
        if is_repeat:
            link.valid_until = link.valid_from
            link.invalidated_by = first_id
        added.append(link)
    return added


def _completed(link: LinkRecord, id: str, source: Ref, target: Ref) -> LinkRecord:
    """A copy with what the file left open. With no time, it has held since both ends were there."""
    start = link.valid_from
    if start == UNTIMED:
        start = max(source.created, target.created)
    recorded = start if link.recorded == UNTIMED else link.recorded
    hidden = bool(source.deleted or target.deleted)
    return replace(link, id=id, valid_from=start, recorded=recorded, hidden=hidden)
