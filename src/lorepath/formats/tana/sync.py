"""Bringing a store up to date with an export: nodes, then their links, then what is gone."""

from collections import Counter
from dataclasses import replace
from functools import partial

from lorepath import times
from lorepath.errors import ValidationError
from lorepath.formats.merge import stored_memories, tally
from lorepath.formats.rows import batched, key_batches
from lorepath.formats.tana.docs import Doc
from lorepath.formats.tana.workspace import Workspace
from lorepath.model import ImportReport, Node, Progress
from lorepath.records import LinkRecord, MemoryRecord, stable_id
from lorepath.search.index import entry
from lorepath.stores.protocol import Change, Store
from lorepath.text import quoted
from lorepath.vocabulary import TANA_LINKS, TANA_NODE

_BATCH = 2_000


def sync(store: Store, workspace: Workspace, progress: Progress) -> ImportReport:
    """Call it inside a job."""
    report = ImportReport("tana", len(workspace.nodes), left_out=workspace.left_out)
    now = times.now()
    with store.snapshot():
        had_memories = store.watermark() > 0
    # The keys of the nodes that were here already, batch by batch: only they can have links to compare.
    known: list[list[int]] = []
    for number, docs in enumerate(batched(workspace.nodes.values(), _BATCH)):
        keys, updated = store.write(partial(_plan_nodes, store, list(map(workspace.memory, docs))))
        known.append(keys)
        report.memories_added += len(docs) - len(keys)
        report.memories_updated += updated
        progress("Importing nodes", number * _BATCH + len(docs), report.memories)
    for number, docs in enumerate(batched(workspace.nodes.values(), _BATCH)):
        by_type, added, ended = store.write(partial(_plan_links, store, workspace, docs, known[number], now))
        tally(report.relationships_by_type, by_type)
        report.relationships_added += added
        report.relationships_ended += ended
        progress("Importing links", number * _BATCH + len(docs), report.memories)
    report.relationships = sum(report.relationships_by_type.values())
    if workspace.root is None:
        report.notes.append("The file has no workspace root, so nothing that is missing from it was removed.")
    for keys in key_batches(store, _BATCH, workspace.root) if workspace.root and had_memories else ():
        kept, removed, ended = store.write(partial(_plan_removals, store, workspace, keys, now))
        report.kept += kept
        report.memories_removed += removed
        report.relationships_ended += ended
    return report


def _plan_nodes(store: Store, given: list[MemoryRecord]) -> tuple[Change, tuple[list[int], int]]:
    stored = stored_memories(store, [memory.id for memory in given])
    for old in stored.values():
        if old.type != TANA_NODE:
            raise ValidationError(f"The id {quoted(old.id)} of a Tana node belongs to the memory {quoted(old.title)}.")
    if stored:
        given = [replace(m, origin=stored[m.id].origin) if not m.origin and m.id in stored else m for m in given]
    changed = [memory for memory in given if memory != stored.get(memory.id)] if stored else given
    back = {old.key: old.deleted for old in stored.values() if old.deleted is not None}
    change = Change(list(map(entry, changed)), _history_of(store, back) if back else [])
    return change, ([old.key for old in stored.values()], len(changed) - len(given) + len(stored))


def _history_of(store: Store, back: dict[int, int]) -> list[LinkRecord]:
    """The links of nodes that have returned come back into sight, as having ended when the node went."""
    links = store.links(back, "all")
    ends = store.refs({key for link in links for key in (link.source, link.target)})
    gone = {key for key, end in ends.items() if end.deleted and key not in back}
    return [
        replace(_ended(link, back.get(link.source) or back[link.target]), hidden=False)
        for link in links
        if gone.isdisjoint((link.source, link.target))
    ]


def _plan_links(
    store: Store, workspace: Workspace, docs: list[Doc], known: list[int], now: int
) -> tuple[Change, tuple[Counter[str], int, int]]:
    stored = (
        [link for link in store.links(known, "all", outgoing_only=True) if link.type in TANA_LINKS] if known else []
    )
    current = {link.identity: link for link in stored if link.valid_until is None}
    past = {link.identity for link in stored}
    wanted = [(doc, link) for doc in docs for link in workspace.links(doc)]
    added = []
    for doc, (target, type, label) in wanted:
        identity = (doc.id, target, type, label)
        if current.pop(identity, None) is None:
            # A link that was here before and has come back starts now, or its two lives would overlap.
            start = now if identity in past else max(doc.created, workspace.nodes[target].created)
            added.append(LinkRecord(stable_id(*identity, start), doc.id, target, type, start, start, label))
    ended = [_ended(link, now) for link in current.values()] if workspace.root else []
    return Change(links=added + ended), (Counter(link[1] for _, link in wanted), len(added), len(ended))


def _plan_removals(
    store: Store, workspace: Workspace, keys: list[int], now: int
) -> tuple[Change, tuple[list[Node], int, int]]:
    gone = [key for key, ref in store.refs(keys).items() if ref.id not in workspace.nodes]
    if not gone:
        return Change(), ([], 0, 0)
    links = store.links(gone, "history")
    linked = {key for n in links if n.current and n.type not in TANA_LINKS for key in (n.source, n.target)}
    removed = set(gone) - linked
    change = Change()
    memories = [memory for _, memory in sorted(store.memories(gone).items())]
    for memory in memories:
        if memory.key in removed:
            change.memories.append(entry(replace(memory, deleted=now)))
        elif not memory.extra.get("gone"):
            change.memories.append(entry(replace(memory, extra={**memory.extra, "gone": True})))
    for link in links:
        new = _ended(link, now) if link.type in TANA_LINKS else link
        new = replace(new, hidden=not removed.isdisjoint((link.source, link.target)))
        change.links += [new] if new != link else []
    ended = sum(link.current and link.type in TANA_LINKS for link in links)
    return change, ([Node.of(memory) for memory in memories if memory.key in linked], len(removed), ended)


def _ended(link: LinkRecord, when: int) -> LinkRecord:
    return link if link.valid_until is not None else replace(link, valid_until=max(when, link.valid_from))
