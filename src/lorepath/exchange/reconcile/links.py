"""Reconciling a batch of links."""

from collections import Counter
from dataclasses import replace
from typing import Any

from lorepath.domain import extras
from lorepath.domain.hashes import stable_id
from lorepath.domain.records import UNTIMED, LinkRecord, Ref
from lorepath.edits import link_copies
from lorepath.edits.link_copies import Copies
from lorepath.exchange.reconcile.aftermath import Aftermath
from lorepath.exchange.reconcile.policy import Policy
from lorepath.exchange.reconcile.settling import one_of
from lorepath.model import ImportReport
from lorepath.stores import link_types
from lorepath.stores.meta import MIRROR_CACHE
from lorepath.stores.protocol import NOW, Store, WriteSet

# Reasons for skipping a link, shown in the import report.
_OURS_KEPT = "relationships whose version here was kept"
_ENDED_HERE = "relationships that have ended here"
_END_DELETED = "relationships of memories that are deleted here"
_INSIDE_A_MERGE = "relationships between memories that are merged into one here"
_ENDING_REFUSED = "endings of relationships that were kept here"

_GO_WITH_AN_EDIT = ("updated", "valid_from", "extra", *extras.LINK_ATTRIBUTES)


def plan(
    store: Store, given: list[LinkRecord], policy: Policy, aftermath: Aftermath
) -> tuple[WriteSet, tuple[ImportReport, list[LinkRecord]]]:
    """Return the write set, the batch's report, and the links with a missing endpoint."""
    ends = store.find({id for link in given for id in (link.from_id, link.to_id)})
    whole = [link for link in given if link.from_id in ends and link.to_id in ends]
    dangling = [link for link in given if link.from_id not in ends or link.to_id not in ends]
    report = ImportReport("", relationships=len(whole), left_out=Counter())
    report.relationships_by_type = Counter(link.type for link in whole)
    links = _Batch(store, ends, policy, report).changed_links(whole)
    if policy.is_dated:
        _note(links, ends, aftermath)
    meta = link_types.meta_for(store, (link.type for link in links))
    if any(link.owner for link in links):
        meta |= MIRROR_CACHE.clear(store)
    return WriteSet(links=links, meta=meta), (report, dangling)


def _note(links: list[LinkRecord], ends: dict[str, Ref], aftermath: Aftermath) -> None:
    for link in links:
        if aftermath.is_watched:
            aftermath.changed.add(link.from_id)
            aftermath.new_links.add(link.id)
        if (link.hidden or link.copy_of) and not link.owner:
            both = (ends[link.from_id], ends[link.to_id])
            aftermath.unsettled.update(end.id for end in both if end.key <= aftermath.watermark)


class _Batch:
    """Reconciles the links of one write.

    At most one current link may have a given identity (endpoints and type). So endings are applied
    first, and then each link that should be current claims its identity, if that is still free.
    """

    def __init__(
        self, store: Store, ends: dict[str, Ref], policy: Policy, report: ImportReport
    ) -> None:
        self._store = store
        self._ends = ends
        self._policy = policy
        self._report = report
        self._changed: dict[str, LinkRecord] = {}
        self._current: dict[tuple[str, ...], LinkRecord] = {}
        # The ids of stored links that stay current though the file has them as ended.
        self._kept_current: set[str] = set()
        # Lorepath's exports already have the link copies for merges. Other formats need them made.
        deleted = [] if policy.is_dated else [end for end in ends.values() if end.deleted]
        self._survivors = link_copies.survivors_of(store, deleted)
        self._to_copy: list[LinkRecord] = []

    def changed_links(self, links: list[LinkRecord]) -> list[LinkRecord]:
        # A link without an id is identified by its endpoints and type.
        given = {link.id or stable_id(*link.identity): link for link in links}
        stored = self._store.links_by_id(given)
        new = {id: link for id, link in given.items() if id not in stored}
        returning = []
        for id, old in stored.items():
            link = self._reconciled(old, given[id])
            if old.valid_until is not None and link.valid_until is None:
                returning.append(link)
            elif link != old:
                self._change(link, has_ended=link.valid_until != old.valid_until)

        self._read_current([*new.values(), *returning])
        for link in returning:
            if self._current.setdefault(link.identity, link) is link:
                self._change(link, has_ended=False)
            else:
                self._report.left_out[_ENDED_HERE] += 1
        for id, link in new.items():
            self._add(id, link)
        return self._with_copies(list(self._changed.values()))

    def _reconciled(self, old: LinkRecord, given: LinkRecord) -> LinkRecord:
        """Return the version to store: the later edit, ended unless it was edited after ending."""
        may_change = not self._policy.keep_stored
        link = old
        # Break a tie in time by `copy_of`. Any order works if every store uses the same one.
        is_tied = self._policy.is_dated and old.updated is not None and given.updated == old.updated
        is_later = given.copy_of > old.copy_of if is_tied else _edit_time(given) > _edit_time(old)
        if may_change and is_later:
            others = {name: getattr(given, name) for name in _GO_WITH_AN_EDIT}
            link = replace(link, **_editable(given), **others)
        reason = _OURS_KEPT if _editable(link) != _editable(given) else None

        if old.valid_until is None and given.valid_until is not None:
            if may_change and (given.invalidated_by or not _was_edited_after_ending(old, given)):
                link = _with_ending_of(given, link)
            else:
                self._kept_current.add(old.id)
                reason = _ENDING_REFUSED
        elif old.valid_until is not None and given.valid_until is None:
            if may_change and not old.invalidated_by and _was_edited_after_ending(given, old):
                link = replace(link, valid_until=None, invalidated_by=None)
            elif not old.invalidated_by:
                # With `invalidated_by` set, the link is a duplicate that was stored as ended.
                reason = _ENDED_HERE
        elif given.valid_until is not None and self._policy.is_symmetric:
            # Both sides ended the link. Take the earlier ending, so that they converge.
            link = _with_ending_of(min(old, given, key=_ending_order), link)
        if reason:
            self._report.left_out[reason] += 1
        return link

    def _change(self, link: LinkRecord, *, has_ended: bool) -> None:
        self._changed[link.id] = link
        if has_ended:
            self._report.relationships_ended += 1
        else:
            self._report.relationships_updated += 1

    def _read_current(self, links: list[LinkRecord]) -> None:
        pairs = {(self._ends[link.from_id].key, self._ends[link.to_id].key) for link in links}
        for stored in self._store.links_between(pairs, NOW):
            link = self._changed.get(stored.id, stored)
            if link.valid_until is None:
                self._current[link.identity] = link

    def _add(self, id: str, given: LinkRecord) -> None:
        source, target = self._ends[given.from_id], self._ends[given.to_id]
        link = _completed(given, id, source, target)
        if link.hidden and link.valid_until is None:
            live_ends = [self._survivors.get(end.key, end) for end in (source, target)]
            is_lost = any(end.deleted for end in live_ends)
            if not given.id and (is_lost or live_ends[0] == live_ends[1]):
                self._report.left_out[_END_DELETED if is_lost else _INSIDE_A_MERGE] += 1
                return
            if not is_lost:
                self._to_copy.append(replace(link, source=source.key, target=target.key))
        first = link
        if link.valid_until is None:
            first = self._current.setdefault(link.identity, link)
        if first is not link:
            # A link without an id can only be the existing link with the same identity.
            if not given.id or first.id in self._kept_current:
                self._report.left_out[_OURS_KEPT] += _editable(first) != _editable(link)
                return
            if self._policy.is_symmetric and not (link.owner or first.owner):
                # Choose deterministically, so that every store keeps the same duplicate.
                kept, ended = one_of(first, link)
                self._current[kept.identity] = kept
                link, other = (kept, ended) if kept.id == id else (ended, kept)
                if other != first:
                    self._changed[other.id] = other
            else:
                link = replace(link, valid_until=link.valid_from, invalidated_by=first.id)
        self._changed[id] = link
        self._report.relationships_added += 1

    def _with_copies(self, links: list[LinkRecord]) -> list[LinkRecord]:
        """Return `links`, plus a copy on the survivor for each link with a merged endpoint."""
        wanted = [
            link for link in self._to_copy if self._current.get(link.identity, link).id == link.id
        ]
        if not wanted:
            return links
        live = {key: survivor.key for key, survivor in self._survivors.items()}
        pairs = {
            (live.get(one.source, one.source), live.get(one.target, one.target)) for one in wanted
        }
        by_id = {link.id: link for link in (*self._store.links_between(pairs, NOW), *links)}
        copies = Copies(link for link in by_id.values() if link.current)
        for link in wanted:
            copies.add(link, self._survivors)
        return list({link.id: link for link in (*links, *copies.to_write())}.values())


def _editable(link: LinkRecord) -> dict[str, Any]:
    return {"strength": link.strength, "confidence": link.confidence, "context": link.context}


def _with_ending_of(ended: LinkRecord, link: LinkRecord) -> LinkRecord:
    return replace(
        link,
        valid_until=ended.valid_until,
        invalidated_by=ended.invalidated_by,
        copy_of=ended.copy_of,
    )


def _ending_order(link: LinkRecord) -> tuple[int, str, tuple[str, ...]]:
    return link.valid_until or 0, link.invalidated_by or "", link.copy_of


def _edit_time(link: LinkRecord) -> int:
    """Return a link's edit time. Undated edits (format 1, other programs) sort earliest."""
    return UNTIMED if link.updated is None else link.updated


def _was_edited_after_ending(current: LinkRecord, ended: LinkRecord) -> bool:
    assert ended.valid_until is not None
    return _edit_time(current) > max(ended.valid_until, _edit_time(ended))


def _completed(link: LinkRecord, id: str, source: Ref, target: Ref) -> LinkRecord:
    """Fill in a link's id and times. An undated link starts when its newer endpoint was created."""
    start = link.valid_from
    if start == UNTIMED:
        start = max(source.created, target.created)
    recorded = start if link.recorded == UNTIMED else link.recorded
    hidden = bool(source.deleted or target.deleted)
    if (id, start, recorded, hidden) == (link.id, link.valid_from, link.recorded, link.hidden):
        return link
    return replace(link, id=id, valid_from=start, recorded=recorded, hidden=hidden)
