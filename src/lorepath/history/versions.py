"""The versions of one memory or link, which form a graph, and joining two stores' copies of it.

Every version has an id and its parents' ids. An id is never derived from text, since that would
reveal what was redacted. Its first character tells how the version was made:

| Id | The version is |
|---|---|
| Random hex digits | An edit |
| `t` and a time | A first version, or one from a format without ids |
| `x` and a hash | The ending of a link by an import, or by the library itself |
| `m` and a hash of its parents | A three-way merge of concurrent versions |
| `u` and a hash | A link after it was united with a duplicate |
| `h` and a hash | An edit made by hand on the sync branch |

Every store derives the same id for all but the first kind. A parent may be missing from a history,
since a sync does not send every version.
"""

import heapq
import os
from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from functools import cached_property
from typing import Any, NamedTuple

from lorepath.base import times
from lorepath.domain.hashes import stable_id

Fields = dict[str, Any]
# Given the base, the earlier side and the later side, returns the merged fields and the names of
# those that both sides changed. The base is empty if there is none.
Merge = Callable[[Fields, Fields, Fields], tuple[Fields, list[str]]]

FIRST, ENDED, MERGED, UNITED, BY_HAND = "txmuh"
# Several merge bases are merged into one, recursively. Below this depth, the latest is used.
_DEEPEST_BASE = 8


class Version(NamedTuple):
    id: str
    parents: tuple[str, ...]
    time: int
    author: str | None
    fields: Fields

    @property
    def is_merge(self) -> bool:
        return self.id.startswith(MERGED)

    @property
    def order(self) -> tuple[int, str]:
        """Sorts concurrent versions. It decides which side wins a conflict, and nothing else."""
        return self.time, self.id


def random_id() -> str:
    return os.urandom(8).hex()


def derived_id(kind: str, *parts: object) -> str:
    return kind + stable_id(*parts).replace("-", "")[:16]


class History:
    """A row's versions, parents before children. The last, the *head*, descends from all others."""

    def __init__(self, versions: Iterable[Version]) -> None:
        self.versions = list(versions)
        self.by_id = {version.id: version for version in self.versions}

    @property
    def head(self) -> Version:
        return self.versions[-1]

    @cached_property
    def known(self) -> set[str]:
        """The ids of the head and all its ancestors, even those whose text is missing."""
        return {*self.by_id, *(id for version in self.versions for id in version.parents)}

    def number_of(self, version: Version) -> int:
        """Return a version's revision number, which a sync or an import may change."""
        return self._numbers[version.id]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {version.id: number for number, version in enumerate(self.versions, 1)}

    def ancestors(self, ids: Iterable[str]) -> set[str]:
        """Return these ids and those of all their ancestors."""
        found = set(ids)
        waiting = list(found)
        while waiting:
            if version := self.by_id.get(waiting.pop()):
                waiting += set(version.parents) - found
                found.update(version.parents)
        return found

    def latest(self, ids: Iterable[str]) -> list[Version]:
        """Return those of these versions that are present, and precede no other one of them."""
        present = [self.by_id[id] for id in set(ids) if id in self.by_id]
        older = self.ancestors(id for version in present for id in version.parents)
        return sorted((one for one in present if one.id not in older), key=_order)

    def parent_of(self, version: Version) -> Version | None:
        """Return the version that an edit was made from, or None if that is missing."""
        match self.latest(version.parents):
            case [parent] if self.ancestors([parent.id]).issuperset(version.parents):
                return parent
        return None

    def edits_outside(self, ids: Container[str]) -> list[Version]:
        """Return the versions that are not among `ids`, except merges, which add nothing new."""
        return [one for one in self.versions if one.id not in ids and not one.is_merge]

    def plus(self, fields: Fields, time: int, author: str | None, id: str = "") -> "History":
        """Return the history with a new head."""
        head = Version(id or random_id(), (self.head.id,), time, author, fields)
        return History([*self.versions, head])

    def changed(self, change: Callable[[Version], Fields]) -> "History":
        return History(version._replace(fields=change(version)) for version in self.versions)

    def renamed(self, new_ids: dict[str, str]) -> "History":
        def rename(version: Version) -> Version:
            parents = tuple(sorted({new_ids.get(id, id) for id in version.parents}))
            return version._replace(id=new_ids.get(version.id, version.id), parents=parents)

        return History(map(rename, self.versions))

    def grafted(self, parent: str) -> "History":
        """Return the history with `parent` as the parent of its first version."""
        first, *rest = self.versions
        return History([first._replace(parents=(*first.parents, parent)), *rest])

    def limited_to(self, ids: Container[str]) -> "History":
        """Return only these versions. Each lists as parents the omitted ones that precede it."""
        kept = []
        for version in self.versions:
            if version.id not in ids:
                continue
            parents = set(version.parents)
            waiting = list(parents)
            while waiting:
                if (id := waiting.pop()) not in ids and id in self.by_id:
                    waiting += set(self.by_id[id].parents) - parents
                    parents.update(self.by_id[id].parents)
            kept.append(version._replace(parents=tuple(sorted(parents))))
        return History(kept)


def joined(ours: History, theirs: History, merge: Merge) -> tuple[History, list[str]]:
    """Join two copies of a history. The result is the same whichever of them is ours.

    If neither head descends from the other, the new head merges them. Also return the names of the
    fields that conflict in that merge.
    """
    both = dict(theirs.by_id)
    for version in ours.versions:
        parents = {*version.parents, *both.get(version.id, version).parents}
        both[version.id] = version._replace(parents=tuple(sorted(parents)))
    earlier, later = sorted([ours, theirs], key=lambda side: side.head.order)
    for side, other in ((later, earlier), (earlier, later)):
        if other.head.id in side.known:
            return _sorted(both, both[side.head.id]), []

    clashes: list[str] = []
    if not earlier.edits_outside(later.known):
        fields = later.head.fields
    elif not later.edits_outside(earlier.known):
        fields = earlier.head.fields
    else:
        base = _base(History(both.values()), ours.known & theirs.known, merge)
        fields, clashes = merge(base, earlier.head.fields, later.head.fields)
    heads = tuple(sorted([ours.head.id, theirs.head.id]))
    time = times.after(later.head.time)
    head = Version(derived_id(MERGED, *heads), heads, time, later.head.author, fields)
    return _sorted(both, head), clashes


def base_of(history: History, one: Version, other: Version, merge: Merge) -> Fields:
    """Return the fields from which two concurrent versions were merged, or none."""
    return _base(history, history.ancestors([one.id]) & history.ancestors([other.id]), merge)


def _base(graph: History, common: set[str], merge: Merge, depth: int = 0) -> Fields:
    """Return the fields of the merge base, or none. Several equally good bases are merged."""
    bases = graph.latest(common)
    if not bases:
        return {}
    if depth == _DEEPEST_BASE:
        return bases[-1].fields
    fields, seen = bases[0].fields, graph.ancestors([bases[0].id])
    for other in bases[1:]:
        before = graph.ancestors([other.id])
        fields, _ = merge(_base(graph, seen & before, merge, depth + 1), fields, other.fields)
        seen |= before
    return fields


def _sorted(versions: dict[str, Version], head: Version) -> History:
    """Sort topologically, by time where that leaves a choice, and with `head` last."""
    others = {id: version for id, version in versions.items() if id != head.id}
    children = defaultdict(list)
    waits_for = {}
    for id, version in others.items():
        waits_for[id] = others.keys() & version.parents
        for parent in waits_for[id]:
            children[parent].append(id)
    ready = sorted(others[id].order for id, parents in waits_for.items() if not parents)
    done = []
    while ready:
        _, id = heapq.heappop(ready)
        done.append(others.pop(id))
        for child in children[id]:
            waits_for[child].remove(id)
            if not waits_for[child]:
                heapq.heappush(ready, others[child].order)
    # Only a forged file can give the versions a cycle. Those on it are kept, by time.
    return History([*done, *sorted(others.values(), key=_order), head])


def _order(version: Version) -> tuple[int, str]:
    return version.order
