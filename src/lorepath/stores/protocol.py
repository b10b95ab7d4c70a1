"""What a back end must do. A store fetches and applies; ranking, paging, paths and cycles live above it.

Every read runs inside `snapshot`, `write` or `job`, on the calling thread. Deleted memories and hidden
links are left out unless a method says otherwise. Results come in any order unless it says otherwise.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

from lorepath.records import LinkRecord, MemoryRecord, Ref, Step, Vectors

T = TypeVar("T")

# A posting is `key << CODE_BITS | code`, where the code says how a term stands in that memory.
CODE_BITS = 12
# One memory's index: for each code, the terms that have it, joined by spaces. No term is there twice.
Terms = dict[int, str]
# The link types to follow. None is every type; an empty set is none.
Types = frozenset[str] | None
# Importance, creation time and key. Lists run from the highest to the lowest.
SortKey = tuple[float, int, int]
# Which links: current ones; those and ended ones; or those and the hidden ones too.
Scope = Literal["current", "history", "all"]


@dataclass(slots=True)
class Change:
    """Writes that are applied together or not at all, in the order of these fields."""

    # Inserted in this order, or replaced whole by id, keeping the key. A memory's vectors are emptied
    # when its title, summary or content changes. The terms of a deleted memory are empty.
    memories: list[tuple[MemoryRecord, Terms]] = field(default_factory=list)
    # Inserted or replaced by id, keeping the key. A replacement has the same ends and type. Both ends exist.
    links: list[LinkRecord] = field(default_factory=list)
    # Model and data by memory id. Each gets a new stamp from the key sequence.
    vectors: dict[str, tuple[str, bytes]] = field(default_factory=dict)
    # Keys of memories to remove for good, with all their links and vectors.
    erase: list[int] = field(default_factory=list)
    meta: dict[str, str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.memories or self.links or self.vectors or self.erase or self.meta)


class Filter(NamedTuple):
    """Conditions on memories, all of which must hold. An empty one is no condition."""

    types: tuple[str, ...] = ()
    exclude_types: tuple[str, ...] = ()
    # These two are compared with `MemoryRecord.tag_keys`.
    any_tags: tuple[str, ...] = ()
    all_tags: tuple[str, ...] = ()
    project: str | None = None
    min_importance: float | None = None
    # Both are exclusive.
    created_after: int | None = None
    created_before: int | None = None
    # Has a current link of one of these types, either way.
    linked_by: tuple[str, ...] = ()
    # Has no current incoming link of these types.
    not_target_of: tuple[str, ...] = ()
    # No key is higher.
    watermark: int | None = None


class View(NamedTuple):
    """Which links count: those current now or at `as_of`, with no key above `watermark`."""

    as_of: int | None = None
    watermark: int | None = None


NOW = View()


class Counts(NamedTuple):
    current_links: int
    ended_links: int
    deleted_memories: int


class Totals(NamedTuple):
    current_by_type: dict[str, int]
    # Means over the live memories and the current links; 0 where there are none.
    importance: float
    confidence: float

    @classmethod
    def of(cls, types: Iterable[Sequence[Any]], importance: float | None) -> "Totals":
        """From each type's name, number of current links and sum of their confidence."""
        rows = list(types)
        by_type = {type: count for type, count, _ in rows}
        return cls(by_type, importance or 0, sum(row[2] for row in rows) / (sum(by_type.values()) or 1))


class Store(Protocol):
    backend: str
    # The path or URL, without a password.
    target: str
    # How deep a search by `neighbours` goes before `route` is the quicker way.
    route_depth: int

    def close(self) -> None: ...

    def snapshot(self) -> AbstractContextManager[object]:
        """Reads inside see one state, where the engine can. Nests in itself, in `write` and in `job`."""

    def write(self, plan: Callable[[], tuple[Change, T]]) -> T:
        """Run `plan`, and durably apply its change as if no other write had come since it began.

        A store may run `plan` again to that end, so a plan only reads. If it raises, nothing is written.
        """

    def job(self, name: str) -> AbstractContextManager[object]:
        """Group many writes. They are one transaction where the engine can; elsewhere `name` stays in
        `unfinished` until a job of that name ends well."""

    def unfinished(self) -> list[str]: ...

    def meta(self, name: str) -> str | None: ...

    def watermark(self) -> int:
        """The highest key or stamp given so far; 0 in a new store."""

    def changed_since(self, watermark: int) -> bool:
        """Whether reads in this snapshot may have seen a write that came after `watermark` was read."""

    # Memories

    def find(self, ids: Collection[str]) -> dict[str, Ref]:
        """Includes deleted memories."""

    def refs(self, keys: Collection[int]) -> dict[int, Ref]:
        """Includes deleted memories."""

    def memories(self, keys: Collection[int], *, chars: int | None = None) -> dict[int, MemoryRecord]:
        """Includes deleted memories. With `chars`, content is cut there, and context may be left out."""

    def fingerprinted(self, low: int, high: int, limit: int) -> list[int]:
        """Keys of memories whose fingerprint is in this range, ends included."""

    def scan(self, after: int, limit: int, *, origin: str | None = None, deleted: bool = False) -> list[int]:
        """The next keys in rising order: of all memories, deleted or not; of the live ones of one
        origin; or of the deleted ones."""

    # Search

    def postings(self, terms: Sequence[str], *, prefix: bool = False, but: Sequence[str] = ()) -> list[int]:
        """The postings of these terms, or of all terms that begin with one of them, in rising order.
        Those that are also postings of a term in `but` are left out."""

    def texts(self, where: Filter) -> Iterator[tuple[int, str, str]]:
        """Key, title, and the rest (summary, content and tags on lines of their own) of each memory."""

    def narrow(self, keys: Collection[int], where: Filter) -> list[int]:
        """Those of the keys that pass."""

    def sort_keys(self, keys: Collection[int], limit: int, before: SortKey | None = None) -> list[SortKey]:
        """The highest sort keys of these memories that are lower than `before`, falling."""

    def browse(self, where: Filter, limit: int, offset: int = 0, before: SortKey | None = None) -> list[SortKey]:
        """The highest sort keys lower than `before` among the memories that pass, falling."""

    def count(self, where: Filter) -> int: ...

    def count_by_type(self, where: Filter) -> dict[str, int]: ...

    # Links

    def neighbours(
        self, keys: Collection[int], outgoing: Types, incoming: Types, view: View, cap: int
    ) -> tuple[list[int], list[int]] | None:
        """The near and far end of each link at these keys, as two lists; None if there are over `cap`."""

    def steps(self, keys: Collection[int], outgoing: Types, incoming: Types, view: View) -> list[Step]:
        """The same links as `neighbours` gives, described."""

    def degrees(self, keys: Collection[int], view: View, cap: int) -> dict[int, int]:
        """How many links each key has, both ways. Counting may stop once it is past `cap`."""

    def edges(self, types: frozenset[str], view: View) -> Iterator[tuple[str, int, int]]:
        """The type, source and target of every link of these types."""

    def route(self, source: int, target: int, type: str) -> list[int] | None:
        """The keys along a shortest directed path of current links, or [] if there is none. None says
        to go on asking for `neighbours` level by level. The ends differ."""

    def links(self, keys: Collection[int], scope: Scope, *, outgoing_only: bool = False) -> list[LinkRecord]:
        """Each link at these keys, once."""

    def links_between(self, pairs: Collection[tuple[int, int]], view: View) -> list[LinkRecord]:
        """Each link that joins one of these pairs, either way round, once."""

    def links_by_id(self, ids: Collection[str]) -> dict[str, LinkRecord]:
        """Includes ended and hidden links."""

    def link_page(
        self,
        key: int,
        scope: Scope,
        limit: int,
        offset: int = 0,
        after: tuple[int, int] | None = None,
        watermark: int | None = None,
    ) -> tuple[list[LinkRecord], int]:
        """One memory's links in rising order of (valid_from, key), past `after`; and how many in all."""

    def links_with_context(self, view: View) -> Iterator[LinkRecord]: ...

    # Vectors

    def vectors(self, since: int) -> Iterator[Vectors]:
        """All that were written or emptied after the stamp `since`. Includes deleted memories."""

    def unembedded(self, model: str, after: int, limit: int) -> list[int]:
        """The next keys, rising, of memories without vectors from this model."""

    # Upkeep

    def counts(self) -> Counts: ...

    def totals(self) -> Totals: ...

    def describe(self) -> dict[str, str | int]:
        """The engine's `version`, and `size_bytes` where it is known."""

    def cautions(self) -> list[str]:
        """The engine's settings under which it could lose an acknowledged write."""

    def indexed(self, keys: Collection[int]) -> dict[int, Terms]:
        """What the search index holds for these memories."""

    def check(self) -> list[str]:
        """Faults that only the engine can see: damage, dangling links, and derived data of its own."""

    def reset_derived(self) -> None:
        """Inside a job: drop what `check` finds stray, before every memory is written again."""

    def scrub(self) -> None:
        """Outside any transaction: remove what the engine's files still hold of erased memories."""

    def backup(self, path: Path) -> bool:
        """Copy the store to a new SQLite file. False says that the engine has no way of its own."""
