"""Deriving the links that merges imply. Every merge, restore, undo, import and sync does it here.

A link with a merged endpoint, the *original*, is hidden but otherwise unchanged, and a *copy*
connects the survivors instead. The copy's `copy_of` has the original's id. A link that the user
edits or makes again stops being a copy.

A copy is *withdrawn* when its original no longer leads to it: it ends, `invalidated_by` that
original. A link that the user ends lists in `copy_of` all the originals that it stood for, and they
are not copied there again until the user merges anew. Copies have derived ids and are never
reopened, so all stores come to the same links.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from lorepath.base import times
from lorepath.domain.hashes import stable_id
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import Identity, LinkRecord, end_keys
from lorepath.domain.vocabulary import TWO_WAY
from lorepath.history import link_versions
from lorepath.history.link_versions import edit_time, editable, is_copy, united
from lorepath.stores import rows
from lorepath.stores.protocol import NOW, Store


class Family:
    """Some memories, all that are merged with them, and their links, as a write will leave them."""

    def __init__(
        self,
        store: Store,
        memories: Collection[MemoryRecord],
        links: list[LinkRecord] | None = None,
    ) -> None:
        """`memories` may have changes that are not written yet. `links` limits it to those."""
        self._store = store
        self._memories: dict[str, MemoryRecord | None] = {one.id: one for one in memories}
        self._keys = {memory.id: memory.key for memory in memories}
        # The ids of live endpoints, whose records need not be read.
        self._live: set[str] = set()
        self._stored = {
            link.id: link for link in links or store.links(self._member_keys(memories), "all")
        }
        self.links = dict(self._stored)
        named = {id for link in self.links.values() for id in link.copy_of}
        # The originals that no longer touch the family. They are read, never changed.
        self._outside = store.links_by_id(named - self.links.keys())
        ends = store.refs(end_keys(self.links.values())).values()
        self._keys |= {end.id: end.key for end in ends}
        self._live = {end.id for end in ends if not end.deleted} - self._memories.keys()
        self._load(end.id for end in ends if end.deleted)
        # The copies that `derive` has made, and the duplicates that it found to conflict.
        self.new: list[LinkRecord] = []
        self.clashes: list[tuple[LinkRecord, list[str]]] = []

    @staticmethod
    def of_link(store: Store, link: LinkRecord) -> "Family":
        """Return the family for a change to one link. With no merge, a hub's links are not read."""
        ends = store.memories(link.ends, chars=0).values()
        if link.hidden or link.copy_of or any(memory.took_in for memory in ends):
            return Family(store, ends)
        return Family(store, ends, [link, *store.links_between([link.ends], NOW)])

    def derive(self) -> "Family":
        """Unite duplicates, withdraw the copies that no longer hold, and add missing ones."""
        self._unite(link for link in self._unended() if not is_copy(link))
        for link in self._unended():
            if is_copy(link) and not any(self._holds(link, id) for id in link.copy_of):
                ended = link.ended_at(times.now())
                self.links[link.id] = replace(ended, invalidated_by=link.copy_of[0])
        self._unite(self._unended())
        self._add_copies()
        return self

    def refuse(self, copy: LinkRecord) -> LinkRecord:
        """Withdraw a new copy, so that no store makes it for this merge. Return its original."""
        original = self.links[copy.copy_of[0]]
        self.links[copy.id] = replace(copy, valid_until=copy.valid_from, invalidated_by=original.id)
        return original

    def end(self, link: LinkRecord, author: str) -> LinkRecord:
        """End a link for the user, with the originals that it stands for."""
        originals = [
            one.id
            for one in self._unended()
            if one.id != link.id and self._is_original(one) and self._leads_to(one, link)
        ]
        copy_of = tuple(sorted({*link.copy_of, *originals}))
        self.links[link.id] = link_versions.ended(link, author, copy_of=copy_of)
        return self.links[link.id]

    def forget_endings(self, survivor_id: str, merged_ids: set[str]) -> None:
        """Let a new merge copy the links that the user had ended after an earlier one."""

        def is_merged_anew(id: str) -> bool:
            ends = (original.from_id, original.to_id) if (original := self.links.get(id)) else ()
            return any(not merged_ids.isdisjoint(self._chain(end)) for end in ends)

        for link in list(self.links.values()):
            is_ended = link.valid_until is not None and not link.invalidated_by
            if is_ended and link.copy_of and survivor_id in (link.from_id, link.to_id):
                kept = tuple(id for id in link.copy_of if not is_merged_anew(id))
                self.links[link.id] = link_versions.revised(link, {"copy_of": kept}, None)

    def is_current(self, link: LinkRecord) -> bool:
        """Whether a link will be current after the write."""
        return link.valid_until is None and all(map(self._is_live, (link.from_id, link.to_id)))

    def changed(self) -> list[LinkRecord]:
        return [link for id, link in self.links.items() if link != self._stored.get(id)]

    def changing_identities(self) -> tuple[list[LinkRecord], list[LinkRecord]]:
        """Return the links whose identity stops being current, and those whose identity starts."""
        before = {link.identity: link for link in self._stored.values() if link.current}
        after = {link.identity: link for link in self.links.values() if self.is_current(link)}
        return (
            [link for identity, link in before.items() if identity not in after],
            [link for identity, link in after.items() if identity not in before],
        )

    def _member_keys(self, memories: Collection[MemoryRecord]) -> list[int]:
        members = {memory.id for memory in memories}
        level = list(memories)
        while level:
            above = {one.survivor_id for one in level if one.survivor_id}
            below = {(id, one.id) for one in level for id in one.took_in or ()}
            self._load([*above, *(id for id, _ in below)])
            merged = {id for id, into in below if self._chain(id)[1:2] == [into]}
            level = list(filter(None, map(self._memory, (above | merged) - members)))
            members |= above | merged
        return [self._keys[id] for id in members if id in self._keys]

    def _load(self, ids: Iterable[str]) -> None:
        if wanted := set(ids) - self._memories.keys():
            self._memories |= dict.fromkeys(wanted)
            for memory in self._store.memories(rows.keys_of(self._store, wanted), chars=0).values():
                self._memories[memory.id] = memory
                self._keys[memory.id] = memory.key

    def _memory(self, id: str) -> MemoryRecord | None:
        self._load([id])
        return self._memories[id]

    def _is_live(self, id: str) -> bool:
        return id in self._live or bool((memory := self._memory(id)) and memory.deleted is None)

    def _chain(self, id: str) -> list[str]:
        """Return a memory's id, then its survivor's, then that one's survivor's, and so on."""
        chain = {id: None}
        while id in self._memories or not self._is_live(id):
            memory = self._memory(id)
            if not memory or not memory.survivor_id or memory.survivor_id in chain:
                break
            chain[id := memory.survivor_id] = None
        return list(chain)

    def _unended(self) -> list[LinkRecord]:
        links = (one for one in self.links.values() if one.valid_until is None and not one.owner)
        return sorted(links, key=lambda link: (link.recorded, link.id))

    def _leads_to(self, original: LinkRecord, link: LinkRecord) -> bool:
        """Whether following merges from the original's endpoints can give `link`."""
        if (original.type, original.label) != (link.type, link.label):
            return False
        sources, targets = self._chain(original.from_id), self._chain(original.to_id)
        if link.from_id in sources and link.to_id in targets:
            return True
        return link.type in TWO_WAY and link.to_id in sources and link.from_id in targets

    def _is_original(self, link: LinkRecord) -> bool:
        """Whether merges must copy this link: it is no copy, or a copy whose original is gone."""
        originals = (self.links.get(id) or self._outside.get(id) for id in link.copy_of)
        return not is_copy(link) or not any(one and self._leads_to(one, link) for one in originals)

    def _holds(self, copy: LinkRecord, original_id: str) -> bool:
        """Whether a copy still stands for an original. True if this store lacks the original."""
        original = self.links.get(original_id) or self._outside.get(original_id)
        if original is None:
            return True
        is_edited = editable(original) != editable(copy) and edit_time(original) > edit_time(copy)
        if original.valid_until is not None or is_edited:
            return False
        if self._leads_to(original, copy):
            return True
        # If none of them was ever unmerged, the merge has not reached this store.
        along = map(self._memory, [*self._chain(original.from_id), *self._chain(original.to_id)])
        return not any(memory and memory.former_partners for memory in along)

    def _unite(self, links: Iterable[LinkRecord]) -> None:
        first: dict[Identity, LinkRecord] = {}
        for link in links:
            if link.identity in first:
                link, ended, clashes = united(first[link.identity], link)
                self.links |= {link.id: link, ended.id: ended}
                if clashes:
                    self.clashes.append((link, clashes))
            first[link.identity] = link

    def _add_copies(self) -> None:
        present = {link.identity for link in self.links.values() if link.valid_until is None}
        ended_by_user = defaultdict(list)
        for link in self.links.values():
            if link.valid_until is not None and not link.invalidated_by:
                for id in link.copy_of:
                    ended_by_user[id].append(link)
        for original in self._unended():
            if self.is_current(original) or not self._is_original(original):
                continue
            if any(self._leads_to(original, one) for one in ended_by_user[original.id]):
                continue
            if (copy := self._copy_of(original)) and copy.identity not in present:
                present.add(copy.identity)
                self.links[copy.id] = copy
                self.new.append(copy)

    def _copy_of(self, original: LinkRecord) -> LinkRecord | None:
        """Return the copy between the original's live survivors, unless it was withdrawn."""
        *sources, source = self._chain(original.from_id)
        *targets, target = self._chain(original.to_id)
        if source == target or not (self._is_live(source) and self._is_live(target)):
            return None
        merges = [memory and memory.deleted for memory in map(self._memory, sources + targets)]
        version = link_versions.head_id(original)
        id = stable_id(original.id, version, source, target, *merges)
        while earlier := self.links.get(id):
            # A copy that only gave way to a duplicate is needed again once that is gone.
            if earlier.invalidated_by in (None, original.id):
                return None
            id = stable_id(id)
        copy = replace(original, id=id, from_id=source, to_id=target, copy_of=(original.id,))
        copy.source, copy.target, copy.key = self._keys[source], self._keys[target], 0
        return replace(copy, versions=(), redactions=(), hidden=False)


def ended(
    store: Store, link: LinkRecord, ends: Collection[MemoryRecord], author: str
) -> LinkRecord:
    """Return a current link between `ends`, ended for the user. See `Family.end`."""
    if not any(memory.took_in for memory in ends):
        return link_versions.ended(link, author)
    return Family(store, ends).end(link, author)
