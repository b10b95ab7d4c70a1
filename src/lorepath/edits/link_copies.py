"""The copies through which a survivor has the links of the memories that were merged into it.

A link whose end is merged stays hidden as it was, and a copy joins the live memories that its ends
lead to. The copy's `copy_of` names its *originals*. If the user has made the same link too, that
names itself among them. A copy ends when a restore takes away the last of its originals.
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

# The live memory that each merged one leads to, by the merged one's key.
Survivors = Mapping[int, Ref | MemoryRecord]


class Copies:
    """The copies that one write makes, beside the current links that are `present` already."""

    def __init__(self, present: Iterable[LinkRecord]) -> None:
        self._present = {link.identity: link for link in present}
        self._originals: dict[Identity, dict[str, None]] = defaultdict(dict)
        self.new: dict[Identity, LinkRecord] = {}
        # The links that each copy was made from.
        self.made_from: dict[Identity, list[LinkRecord]] = defaultdict(list)

    def add(self, link: LinkRecord, survivors: Survivors, but: Collection[str] = ()) -> None:
        """Copy a link to its ends' survivors, for those of its originals that are not in `but`."""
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
        """The new copies, and the present links that now stand for more originals."""
        links = []
        for identity, originals in self._originals.items():
            if identity in self.new:
                links.append(replace(self.new[identity], copy_of=tuple(originals)))
            elif present := self._present.get(identity):
                links.append(_with_originals(present, [*originals_of(present), *originals]))
        return links


def originals_of(link: LinkRecord) -> tuple[str, ...]:
    """The ids of the links that this one stands for. A link that is no copy stands for itself."""
    return link.copy_of or (link.id,)


def as_users_own(link: LinkRecord) -> LinkRecord:
    """The link once the user has made it by hand, so that no restore ends it."""
    if link.id in originals_of(link):
        return link
    return replace(
        link, copy_of=(*link.copy_of, link.id), updated=times.now_after(link.updated or 0)
    )


def withdrawn(links: Iterable[LinkRecord], originals: Collection[str]) -> list[LinkRecord]:
    """The links that change as these originals are taken from them. One that has no other ends."""
    changed = []
    for link in links:
        left = [id for id in originals_of(link) if id not in originals]
        if not left:
            changed.append(replace(link.ended_at(times.now()), copy_of=()))
        elif len(left) < len(link.copy_of):
            changed.append(_with_originals(link, left))
    return changed


def survivors_of(store: Store, deleted: Iterable[Ref]) -> dict[int, Ref]:
    """The live survivor of each of these memories that is merged into one."""
    found = {ref.key: ids.after_merges(store, ref) for ref in deleted}
    return {key: survivor for key, survivor in found.items() if survivor}


def _with_originals(link: LinkRecord, originals: Iterable[str]) -> LinkRecord:
    distinct = tuple(dict.fromkeys(originals))
    new = replace(link, copy_of=() if distinct == (link.id,) else distinct)
    # Dated, so that the change reaches other stores.
    return new if new == link else replace(new, updated=(link.updated or 0) + 1)
