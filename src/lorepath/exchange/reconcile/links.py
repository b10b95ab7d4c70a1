"""Reconciling a batch of links."""

from collections import Counter
from dataclasses import replace

from lorepath.domain.hashes import stable_id
from lorepath.domain.records import UNTIMED, Identity, LinkRecord, Ref
from lorepath.edits import redacting
from lorepath.exchange.reconcile import joining, redactions
from lorepath.exchange.reconcile.aftermath import Aftermath
from lorepath.exchange.reconcile.policy import Policy
from lorepath.exchange.reconcile.redactions import HELD_BACK, RedactionNotLocated
from lorepath.exchange.reconcile.settling import LinkConflict, conflict_of, with_conflicts
from lorepath.history import link_versions, purges
from lorepath.history.link_versions import editable
from lorepath.history.redactions import MARK, Eraser, Versions
from lorepath.results import ImportReport
from lorepath.search import ids
from lorepath.stores import link_types
from lorepath.stores.meta import MIRROR_CACHE
from lorepath.stores.protocol import NOW, Store, WriteSet

# Reasons for skipping a link, shown in the import report.
_OURS_KEPT = "relationships whose version here was kept"
_ENDED_HERE = "relationships that have ended here"
_END_DELETED = "relationships of memories that are deleted here"
_INSIDE_A_MERGE = "relationships between memories that are merged into one here"
_ENDING_REFUSED = "endings of relationships that were kept here"

_SET_BY_AN_EDIT = (
    *link_versions.PROPERTIES,
    "updated",
    "valid_from",
    "sentence",
    "workspaces",
    "owner",
)


def plan(
    store: Store, given: list[LinkRecord], policy: Policy, aftermath: Aftermath
) -> tuple[WriteSet, tuple[ImportReport, list[LinkRecord]]]:
    """Return the write set, the batch's report, and the links with a missing endpoint."""
    ends = store.find({id for link in given for id in (link.from_id, link.to_id)})
    whole = [link for link in given if link.from_id in ends and link.to_id in ends]
    dangling = [link for link in given if link.from_id not in ends or link.to_id not in ends]
    report = ImportReport("", relationships=len(whole), left_out=Counter())
    report.relationships_by_type = Counter(link.type for link in whole)
    batch = _Batch(store, ends, policy, report, aftermath)
    links = batch.changed_links(whole)
    _record_changes(links, ends, aftermath)
    meta = link_types.meta_for(store, (link.type for link in links))
    if any(link.owner for link in links):
        meta |= MIRROR_CACHE.clear(store)
    flagged = with_conflicts(store, batch.conflicts, aftermath)
    return WriteSet(memories=flagged, links=links, meta=meta), (report, dangling)


def _record_changes(links: list[LinkRecord], ends: dict[str, Ref], aftermath: Aftermath) -> None:
    for link in links:
        if aftermath.is_sync:
            aftermath.changed.add(link.from_id)
            aftermath.new_links.add(link.id)
        source, target = ends[link.from_id], ends[link.to_id]
        if (source.deleted or target.deleted or link.copy_of) and not link.owner:
            older = (end for end in (source, target) if end.key <= aftermath.watermark)
            aftermath.unsettled.update(end.id for end in older)


class _Batch:
    """Reconciles the links of one write.

    At most one unended link may have a given identity (endpoints and type). So endings are applied
    first, and then each link that has not ended claims its identity, if that is still free.
    """

    def __init__(
        self,
        store: Store,
        ends: dict[str, Ref],
        policy: Policy,
        report: ImportReport,
        aftermath: Aftermath,
    ) -> None:
        self._store = store
        self._ends = ends
        self._policy = policy
        self._report = report
        self._aftermath = aftermath
        self._changed: dict[str, LinkRecord] = {}
        self._unended: dict[Identity, LinkRecord] = {}
        # The ids of stored links that stay current though another program's file has ended them.
        self._kept_current: set[str] = set()
        self.conflicts: list[LinkConflict] = []

    def changed_links(self, links: list[LinkRecord]) -> list[LinkRecord]:
        # A link without an id is identified by its endpoints and type.
        given = {link.id or stable_id(*link.identity): link for link in links}
        stored = self._store.links_by_id(given)
        new = {id: link for id, link in given.items() if id not in stored}
        returning = []
        for id, old in stored.items():
            is_joined = self._policy.is_symmetric and not (old.owner or given[id].owner)
            link = (self._joined if is_joined else self._by_time)(old, given[id])
            if old.valid_until is not None and link.valid_until is None:
                returning.append(link)
            elif link != old:
                self._change(link, has_ended=link.valid_until != old.valid_until)

        self._read_unended([*new.values(), *returning])
        for link in returning:
            if self._policy.is_symmetric or link.identity not in self._unended:
                self._change(self._claim(link), has_ended=False)
            else:
                self._report.left_out[_ENDED_HERE] += 1
        for id, link in self._with_earlier_redactions(new).items():
            self._add(id, link)
        return list(self._changed.values())

    def _joined(self, old: LinkRecord, given: LinkRecord) -> LinkRecord:
        if old == given:
            return old
        try:
            joined = joining.links(old, given, from_branch=self._policy.from_branch)
        except RedactionNotLocated:
            self._aftermath.held_back[old.from_id] = HELD_BACK
            self._report.left_out[_OURS_KEPT] += 1
            return old
        self._aftermath.note_joined(joined)
        if joined.conflict:
            self.conflicts.append((old.from_id, *joined.conflict))
        self._count_refusal(joined.row, given)
        return joined.row

    def _by_time(self, old: LinkRecord, given: LinkRecord) -> LinkRecord:
        """Reconcile a link without versions: the later edit, ended unless edited since."""
        may_change = not self._policy.keep_stored
        link = old
        if may_change and _edit_time(given) > _edit_time(old):
            given = _screened(given, old)
            if given.valid_from == UNTIMED:
                given = replace(given, valid_from=old.valid_from)
            link = replace(link, **{name: getattr(given, name) for name in _SET_BY_AN_EDIT})
        if old.valid_until is None and given.valid_until is not None:
            if may_change and (given.invalidated_by or not _was_edited_after_ending(old, given)):
                link = _with_ending_of(given, link)
            else:
                self._kept_current.add(old.id)
        elif old.valid_until is not None and given.valid_until is None:
            if may_change and not old.invalidated_by and _was_edited_after_ending(given, old):
                link = replace(link, valid_until=None, invalidated_by=None)
        elif given.valid_until is not None and self._policy.is_symmetric:
            # Both sides ended the link. Take the earlier ending, so that they converge.
            link = _with_ending_of(min(old, given, key=_ending_order), link)
        self._count_refusal(link, given)
        if link == old or old.owner or link.owner:
            return link
        revised = link_versions.revised(old, link_versions.fields_of(link), self._policy.author)
        history = link_versions.history_of(revised)
        return link_versions.with_history(link, history)

    def _count_refusal(self, kept: LinkRecord, given: LinkRecord) -> None:
        if kept.valid_until is None and given.valid_until is not None:
            self._report.left_out[_ENDING_REFUSED] += 1
        # With `invalidated_by` set, the link is a duplicate that was stored as ended.
        elif kept.valid_until is not None and given.valid_until is None and not kept.invalidated_by:
            self._report.left_out[_ENDED_HERE] += 1
        elif editable(kept) != editable(given):
            self._report.left_out[_OURS_KEPT] += 1

    def _change(self, link: LinkRecord, *, has_ended: bool) -> None:
        self._changed[link.id] = link
        if has_ended:
            self._report.relationships_ended += 1
        else:
            self._report.relationships_updated += 1

    def _read_unended(self, links: list[LinkRecord]) -> None:
        ends = [(self._ends[link.from_id], self._ends[link.to_id]) for link in links]
        found = self._store.links_between(
            {(source.key, target.key) for source, target in ends}, NOW
        )
        if deleted := {end.key for pair in ends for end in pair if end.deleted}:
            found += self._store.links(deleted, "all")
        for stored in found:
            link = self._changed.get(stored.id, stored)
            if link.valid_until is None:
                self._unended[link.identity] = link

    def _with_earlier_redactions(self, new: dict[str, LinkRecord]) -> dict[str, LinkRecord]:
        """Erase from links that return after a purge what had been redacted from them."""
        ends = {
            id
            for link in new.values()
            if link.context or link.extra
            for id in (link.from_id, link.to_id)
        }
        if not ends:
            return new
        for earlier in purges.read(self._store, ends).values():
            for id, records in (item for purge in earlier for item in purge.redactions.items()):
                if id in new:
                    new[id], _ = redacting.link_with_records(new[id], records)
        return new

    def _add(self, id: str, given: LinkRecord) -> None:
        source, target = self._ends[given.from_id], self._ends[given.to_id]
        link = _completed(given, id, source, target)
        if link.valid_until is None and not given.id and (source.deleted or target.deleted):
            live_ends = [ids.after_merges(self._store, end) for end in (source, target)]
            if None in live_ends or live_ends[0] == live_ends[1]:
                self._report.left_out[_END_DELETED if None in live_ends else _INSIDE_A_MERGE] += 1
                return
        first = self._unended.get(link.identity) if link.valid_until is None else None
        if first:
            link = link if self._policy.from_lorepath else _screened(link, first)
            # A link without an id can only be the existing link with the same identity.
            if not given.id or first.id in self._kept_current:
                self._report.left_out[_OURS_KEPT] += editable(first) != editable(link)
                return
        self._changed[id] = link if link.valid_until is not None else self._claim(link)
        self._report.relationships_added += 1

    def _claim(self, link: LinkRecord) -> LinkRecord:
        """Return an unended link as it is to be stored, given any other with its identity."""
        first = self._unended.setdefault(link.identity, link)
        if first is link:
            return link
        if not self._policy.is_symmetric or link.owner or first.owner:
            return replace(link, valid_until=link.valid_from, invalidated_by=first.id)
        kept, ended, clashes = link_versions.united(first, link)
        self._unended[kept.identity] = kept
        if clashes:
            self.conflicts.append(conflict_of(kept, clashes))
        link, other = (kept, ended) if kept.id == link.id else (ended, kept)
        if other is not first:
            self._changed[other.id] = other
        return link


def _screened(given: LinkRecord, stored: LinkRecord) -> LinkRecord:
    """Erase what was redacted from a stored link from one that has no version in common with it."""
    if not given.context or MARK not in (stored.context or ""):
        return given
    versions = Versions(link_versions.history_of(stored), stored.redactions)
    lengths = versions.hidden_lengths().get((versions.history.head.id, "context"))
    strings, _ = redactions.hidden_in(given.context, stored.context or "", lengths)
    return redacting.link_without(given, Eraser(strings)) or given


def _with_ending_of(ended: LinkRecord, link: LinkRecord) -> LinkRecord:
    return replace(link, valid_until=ended.valid_until, invalidated_by=ended.invalidated_by)


def _ending_order(link: LinkRecord) -> tuple[int, str]:
    return link.valid_until or 0, link.invalidated_by or ""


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
    if (id, start, recorded) == (link.id, link.valid_from, link.recorded):
        return link
    return replace(link, id=id, valid_from=start, recorded=recorded)
