"""Bringing rows into a store so that doing it twice changes nothing."""

import json
from collections import Counter
from dataclasses import replace

from lorepath.formats.rows import batched, row_batches
from lorepath.formats.source import Reconcile, Source
from lorepath.model import ImportReport, Progress
from lorepath.records import UNTIMED, LinkRecord, MemoryRecord, Ref, stable_id
from lorepath.search.filters import IMPORTED_TYPES, imported_types
from lorepath.search.index import entry
from lorepath.stores.protocol import NOW, Change, Store
from lorepath.text import quoted
from lorepath.vocabulary import RELATIONSHIP_TYPES, TANA_LINKS, TANA_NODE

_DANGLING = "relationships with an end that does not exist"
_DANGLING_NAMED = 5


def merge(store: Store, source: Source, progress: Progress) -> ImportReport:
    """Call it inside a job."""
    report = ImportReport(source.format)
    waiting: list[LinkRecord] = []
    done = 0
    for batch in row_batches(source.rows()):
        if memories := [row for row in batch if isinstance(row, MemoryRecord)]:
            _merge_memories(store, memories, source.reconcile, report)
        if links := [row for row in batch if isinstance(row, LinkRecord)]:
            waiting += _merge_links(store, links, report)
        progress("Importing", done := done + len(batch), source.total)
    # A link may stand in the file before one of its ends.
    dangling = [link for links in batched(waiting) for link in _merge_links(store, links, report)]
    tally(report.left_out, {_DANGLING: len(dangling)})
    for link in dangling[:_DANGLING_NAMED]:
        names = link.extra.get("names")
        a, b = names if isinstance(names, list) and len(names) == 2 else (link.from_id, link.to_id)
        report.notes.append(f"Left out {quoted(a)} {link.type} {quoted(b)}: one of its ends does not exist.")
    return report


def tally(totals: dict[str, int], more: dict[str, int]) -> None:
    totals.update({name: totals.get(name, 0) + count for name, count in more.items() if count})


def stored_memories(store: Store, ids: list[str]) -> dict[str, MemoryRecord]:
    keys = [ref.key for ref in store.find(ids).values()]
    return {memory.id: memory for memory in store.memories(keys).values()} if keys else {}


def _merge_memories(store: Store, given: list[MemoryRecord], reconcile: Reconcile, report: ImportReport) -> None:
    def plan() -> tuple[Change, tuple[int, int, Counter[str]]]:
        stored = stored_memories(store, [memory.id for memory in given])
        changed: dict[str, MemoryRecord] = {}
        passed: Counter[str] = Counter()
        for memory in given:
            old = changed.get(memory.id) or stored.get(memory.id)
            new = memory if old is None else replace(reconcile(old, memory), deleted=old.deleted)
            if old and old.deleted is not None and memory.deleted is None:
                passed["memories that are deleted here (restore brings one back)"] += 1
            elif old and (new == old or (old.type == TANA_NODE) != (new.type == TANA_NODE)):
                passed["memories whose version here was kept"] += (old.title, old.content) != (
                    memory.title,
                    memory.content,
                )
            else:
                changed[memory.id] = new
        added = len(changed.keys() - stored.keys())
        return Change([entry(memory) for memory in changed.values()]), (added, len(changed) - added, passed)

    added, updated, passed = store.write(plan)
    report.memories += len(given)
    report.memories_added += added
    report.memories_updated += updated
    tally(report.left_out, passed)


def _merge_links(store: Store, given: list[LinkRecord], report: ImportReport) -> list[LinkRecord]:
    """Returns the links that lack an end."""

    def plan() -> tuple[Change, tuple[list[LinkRecord], list[LinkRecord], int]]:
        ends = store.find({id for link in given for id in (link.from_id, link.to_id)})
        whole = [link for link in given if link.from_id in ends and link.to_id in ends]
        added, ended = _link_changes(store, whole, ends)
        known = imported_types(store)
        new_types = {link.type for link in added}.difference(RELATIONSHIP_TYPES, TANA_LINKS, known)
        meta = {IMPORTED_TYPES: json.dumps(sorted({*known, *new_types}))} if new_types else {}
        return Change(links=[*added, *ended], meta=meta), (whole, added, len(ended))

    whole, added, ended = store.write(plan)
    report.relationships += len(whole)
    report.relationships_added += len(added)
    report.relationships_ended += ended
    tally(report.relationships_by_type, Counter(link.type for link in whole))
    taken = set(map(id, whole))
    return [link for link in given if id(link) not in taken]


def _link_changes(
    store: Store, given: list[LinkRecord], ends: dict[str, Ref]
) -> tuple[list[LinkRecord], list[LinkRecord]]:
    """The links to add, and the stored ones that the file says have ended. One ended here stays ended."""
    ids = [link.id or stable_id(*link.identity) for link in given]
    stored = store.links_by_id(ids)
    ended = {
        id: replace(old, valid_until=link.valid_until, invalidated_by=link.invalidated_by)
        for id, link in zip(ids, given, strict=True)
        if (old := stored.get(id)) and old.valid_until is None and link.valid_until is not None
    }
    fresh = {id: link for id, link in zip(ids, given, strict=True) if id not in stored}
    pairs = {(ends[link.from_id].key, ends[link.to_id].key) for link in fresh.values()}
    current = {link.identity: link.id for link in store.links_between(pairs, NOW) if link.id not in ended}
    added = []
    for id, link in fresh.items():
        a, b = ends[link.from_id], ends[link.to_id]
        first = current.setdefault(link.identity, id) if link.valid_until is None else id
        if not link.id and (first != id or a.deleted or b.deleted):
            continue  # Without an id, it can only be the link that is here already.
        start = max(a.created, b.created) if link.valid_from == UNTIMED else link.valid_from
        recorded = start if link.recorded == UNTIMED else link.recorded
        link = replace(link, id=id, valid_from=start, recorded=recorded, hidden=bool(a.deleted or b.deleted))
        added.append(link if first == id else replace(link, valid_until=start, invalidated_by=first))
    return added, list(ended.values())
