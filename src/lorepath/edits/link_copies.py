"""Copying the links of merged memories to the survivor of the merge.

A link with a merged endpoint is hidden but otherwise unchanged, and a copy of it connects the
survivors instead. The copy's `copy_of` lists the ids of its *originals*, plus its own id if the
user also created that link directly. A copy is ended when a restore removes its last original.
"""

import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from lorepath.base import times
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import Identity, LinkRecord, Ref
from lorepath.search import ids
from lorepath.stores.protocol import Store

# Maps a merged memory's key to the live memory that it ended up in.
Survivors = Mapping[int, Ref | MemoryRecord]


class Copies:
    """Collects the link copies for one write, reusing the current links in `present`."""

    def __init__(self, present: Iterable[LinkRecord]) -> None:
        self._present = {link.identity: link for link in present}
        self._originals: dict[Identity, dict[str, None]] = defaultdict(dict)
        self.new: dict[Identity, LinkRecord] = {}
        # The source links of each copy.
        self.made_from: dict[Identity, list[LinkRecord]] = defaultdict(list)

    def add(self, link: LinkRecord, survivors: Survivors, but: Collection[str] = ()) -> None:
        """Copy `link` onto its endpoints' survivors, ignoring the original ids listed in `but`."""
        copy = link
        if source := survivors.get(link.source):
            copy = replace(copy, from_id=source.id, source=source.key)
        if target := survivors.get(link.target):
            copy = replace(copy, to_id=target.id, target=target.key)
        originals = [id for id in originals_of(link) if id not in but]
        if copy.source == copy.target or not originals:
            return
        self._originals[copy.identity].update(dict.fromkeys(originals))
        self.made_from[copy.identity].append(link)
        if copy.identity not in self._present and copy.identity not in self.new:
            now = times.now()
            fresh = replace(copy, id=str(uuid.uuid4()), recorded=now, updated=now, hidden=False)
            self.new[copy.identity] = fresh

    def to_write(self) -> list[LinkRecord]:
        """Return the new copies, and the existing links with their `copy_of` extended."""
        links = []
        for identity, originals in self._originals.items():
            if identity in self.new:
                links.append(replace(self.new[identity], copy_of=tuple(originals)))
            elif present := self._present.get(identity):
                links.append(_with_originals(present, [*originals_of(present), *originals]))
        return links


def originals_of(link: LinkRecord) -> tuple[str, ...]:
    """Return the ids of the links that `link` is a copy of, or its own id if it is not a copy."""
    return link.copy_of or (link.id,)


def as_users_own(link: LinkRecord) -> LinkRecord:
    """Return `link` marked as created directly by the user, so that no restore ends it."""
    if link.id in originals_of(link):
        return link
    return replace(
        link, copy_of=(*link.copy_of, link.id), updated=times.now_after(link.updated or 0)
    )


def withdrawn(links: Iterable[LinkRecord], originals: Collection[str]) -> list[LinkRecord]:
    """Remove `originals` from each `copy_of`, and return the changed links. One left empty ends."""
    changed = []
    for link in links:
        left = [id for id in originals_of(link) if id not in originals]
        if not left:
            changed.append(replace(link.ended_at(times.now()), copy_of=()))
        elif len(left) < len(link.copy_of):
            changed.append(_with_originals(link, left))
    return changed


def survivors_of(store: Store, deleted: Iterable[Ref]) -> dict[int, Ref]:
    """Map the key of each merged memory among `deleted` to its live survivor, if it has one."""
    found = {ref.key: ids.after_merges(store, ref) for ref in deleted}
    return {key: survivor for key, survivor in found.items() if survivor}


def _with_originals(link: LinkRecord, originals: Iterable[str]) -> LinkRecord:
    distinct = tuple(dict.fromkeys(originals))
    new = replace(link, copy_of=() if distinct == (link.id,) else distinct)
    # Bump `updated`, so that a sync or import carries the change to other stores.
    return new if new == link else replace(new, updated=(link.updated or 0) + 1)
