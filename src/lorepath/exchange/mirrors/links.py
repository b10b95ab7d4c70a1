"""Writing the links that a batch of a source's nodes own."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from lorepath.base import times
from lorepath.domain.hashes import stable_id
from lorepath.domain.records import Identity, LinkRecord
from lorepath.exchange.mirrors import shared_nodes
from lorepath.exchange.mirrors.contents import Contents
from lorepath.model import ImportReport
from lorepath.stores.protocol import Store, WriteSet


class Batch(NamedTuple):
    """Nodes that have just been written."""

    ids: list[str]
    # The keys of those that the store had before. Only they can have links already.
    stored_keys: list[int]
    # The ids of those that another workspace has too.
    shared_ids: set[str]


def plan(
    store: Store, contents: Contents, batch: Batch, absent: set[str], now: int
) -> tuple[WriteSet, ImportReport]:
    """Add the links that the store lacks, and end those that the source no longer states.

    `absent` has the ids of the source's nodes that were not stored.
    """
    stated = {
        (id, *link): sentence
        for id in batch.ids
        for link, sentence in contents.links(id).items()
        if link.target not in absent
    }
    stored = store.links(batch.stored_keys, "all", outgoing_only=True)
    ever_stored = {link.identity for link in stored}
    unended = {link.identity: link for link in stored if link.valid_until is None}

    added = []
    changed = []
    for identity, sentence in stated.items():
        source, target, _, _ = identity
        # Only the links of a shared node name their workspaces.
        root = contents.root if source in batch.shared_ids else None
        old = unended.get(identity)
        if old is None:
            start = max(contents.created(source), contents.created(target))
            # A link that has come back starts now, or its two lives would overlap.
            link = _new_link(identity, now if identity in ever_stored else start, sentence or None)
            added.append(shared_nodes.link_joined(link, root))
        elif old.owner:
            new = shared_nodes.link_joined(_with_sentence(old, sentence or None), root)
            if new is not old:
                changed.append(new)

    for identity, old in unended.items():
        if contents.root and old.owner == old.from_id and identity not in stated:
            new = shared_nodes.link_left(old, contents.root, now)
            if new != old:
                changed.append(new)
    report = ImportReport("", relationships=len(stated), relationships_added=len(added))
    report.relationships_by_type = Counter(type for _, _, type, _ in stated)
    report.relationships_ended = sum(link.valid_until is not None for link in changed)
    return WriteSet(links=added + changed), report


def _with_sentence(link: LinkRecord, sentence: str | None) -> LinkRecord:
    if link.sentence == sentence:
        return link
    return replace(link, sentence=sentence, updated=times.now_after(link.updated or 0))


def _new_link(identity: Identity, start: int, sentence: str | None) -> LinkRecord:
    from_id, to_id, type, label = identity
    return LinkRecord(
        id=stable_id(*identity, start),
        from_id=from_id,
        to_id=to_id,
        type=type,
        label=label,
        valid_from=start,
        recorded=start,
        owner=from_id,
        sentence=sentence,
    )
