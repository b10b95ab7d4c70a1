"""The protocol that a back end implements. A store only reads and writes; rules live above it.

`Store` combines one small protocol per topic. Every read runs inside `snapshot`, `write` or `job`,
on the calling thread. Unless a method says otherwise, it skips deleted memories and hidden links,
and returns results in any order.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

from lorepath.domain.memory import MemoryRecord, RevisionRecord
from lorepath.domain.records import Event, LinkRecord, Ref, Row, Step, Vectors
from lorepath.stores.backends import Backend

# The link types to follow. None means every type.
Types = frozenset[str] | None
NO_TYPES: frozenset[str] = frozenset()
# A link limit that is too large for any store to reach.
NO_CAP = 2**40
# `history` adds ended links to the current ones, and `all` adds hidden links too.
Scope = Literal["current", "history", "all"]
# Which of a memory's links: outgoing, incoming or both.
Direction = Literal["out", "in", "both"]


class View(NamedTuple):
    """Selects the links that are current now (or at `as_of`), with keys up to `watermark`."""

    as_of: int | None = None
    watermark: int | None = None


NOW = View()


class LinkEnds(NamedTuple):
    """Link endpoints as two parallel lists of keys, which use far less memory than tuples."""

    near: Sequence[int]
    far: Sequence[int]


class LinkPlace(NamedTuple):
    """A link's sort key in a memory's history, oldest first."""

    valid_from: int
    key: int


class LinkPage(NamedTuple):
    links: list[LinkRecord]
    # The number of links on all pages.
    total: int


def both_ways(pairs: Collection[tuple[int, int]]) -> set[tuple[int, int]]:
    """Return the pairs and their reverses, for `links_between`."""
    return {*pairs, *((second, first) for first, second in pairs)}


class LinkReads(Protocol):
    def neighbours(
        self, keys: Collection[int], outgoing: Types, incoming: Types, view: View, cap: int
    ) -> LinkEnds | None:
        """Return the endpoints of these memories' links, or None if there are over `cap`."""

    def steps(
        self, keys: Collection[int], outgoing: Types, incoming: Types, view: View
    ) -> list[Step]:
        """Like `neighbours`, but return each link's type, direction, label and strength too."""

    def steps_then(
        self, keys: Collection[int], outgoing: Types, incoming: Types, view: View
    ) -> list[Step]:
        """Return what `steps` would have at the view's watermark, ignoring all later writes."""

    def degrees(self, keys: Collection[int], view: View, cap: int | None) -> dict[int, int]:
        """Return each key's in-degree plus out-degree. Counting may stop once it passes `cap`."""

    def edges(self, types: frozenset[str], view: View) -> Iterator[tuple[str, int, int]]:
        """Yield the type, source and target of every link of these types."""

    def route(self, source: int, target: int, type: str) -> list[int] | None:
        """Return the keys along a shortest directed path of current links, or [] if none exists.

        None means that the store gave up, and the caller must search with `neighbours`. `source`
        and `target` must differ.
        """

    def links(
        self, keys: Collection[int], scope: Scope, *, outgoing_only: bool = False
    ) -> list[LinkRecord]:
        """Return the links of these memories, without duplicates."""

    def links_between(self, pairs: Collection[tuple[int, int]], view: View) -> list[LinkRecord]:
        """Return the links that join these pairs in either direction, without duplicates."""

    def links_by_id(self, ids: Collection[str]) -> dict[str, LinkRecord]:
        """Return the links with these ids, including ended and hidden ones."""

    def link_page(
        self,
        key: int,
        scope: Scope,
        limit: int,
        *,
        offset: int = 0,
        after: LinkPlace | None = None,
        watermark: int | None = None,
        direction: Direction = "both",
    ) -> LinkPage:
        """Return a page of one memory's links, oldest first, starting after `after`."""

    def links_among(
        self, where: "Filter", limit: int, *, offset: int, after: int, watermark: int
    ) -> LinkPage:
        """Return a page of the current links whose endpoints both match, by key above `after`."""

    def links_with_context(self, view: View) -> Iterator[LinkRecord]:
        """Yield every link that has context text."""


Handler = TypeVar("Handler")
Group = Literal["type", "project"]


class Filter(Mapping[str, Any]):
    """Named conditions on memories, all of which must hold. An empty filter is falsy.

    The names are those in `search.filters.Filters`. Four of them hold preprocessed values:

    - `project_path`: has this `path` in its context, or was given one of these `names`;
    - `fields`: has all of these among its `tag_keys`;
    - `folder`: has one of these among its `tag_keys`;
    - `files`: has one of these texts in its `file_lines`.

    Five more are set only by the library:

    - `projects`: has one of these project keys, where `global` matches a memory with no project;
    - `exclude_global_types`: has a project, or none of these types;
    - `still_holds`: is not superseded;
    - `updated_after`: was last edited after this time;
    - `watermark`: has a key no higher than this.

    Lists are passed as tuples, and times in microseconds. A value of None or () is ignored.
    """

    def __init__(self, **conditions: object) -> None:
        # Sorted by name, so that equal filters look the same to a paging cursor.
        self._conditions = {
            name: value
            for name, value in sorted(conditions.items())
            if value is not None and value != ()
        }

    def __getitem__(self, name: str) -> Any:
        return self._conditions[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._conditions)

    def __len__(self) -> int:
        return len(self._conditions)

    def __repr__(self) -> str:
        return f"Filter({self._conditions!r})"

    def replace(self, **conditions: object) -> "Filter":
        """Return a copy of this filter with these conditions added or replaced."""
        return Filter(**(self._conditions | conditions))

    def handled_by(self, handlers: Mapping[str, Handler]) -> Iterator[tuple[Handler, Any]]:
        """Yield the store's handler and the value for each condition.

        Raises `NotImplementedError` if a handler is missing, since skipping a condition would
        silently return too many memories.
        """
        for name, value in self._conditions.items():
            if name not in handlers:
                raise NotImplementedError(f"This store does not handle the filter {name}.")
            yield handlers[name], value


EVERY_MEMORY = Filter()


class SortKey(NamedTuple):
    """A memory's position in a listing, which is in descending order of this tuple."""

    importance: float
    created: int
    key: int


class MemoryReads(Protocol):
    def find(self, ids: Collection[str]) -> dict[str, Ref]:
        """Look up memories by id, including deleted ones."""

    def with_id_prefix(self, prefix: str, limit: int) -> list[Ref]:
        """Look up memories by id prefix (hex digits and dashes), including deleted ones."""

    def refs(self, keys: Collection[int]) -> dict[int, Ref]:
        """Look up memories by key, including deleted ones."""

    def memories(
        self, keys: Collection[int], *, chars: int | None = None
    ) -> dict[int, MemoryRecord]:
        """Return records, even deleted ones.

        With `chars`, a store may truncate the content, and leave out `context`, `restored` and
        `project_inferred`. Never write such a record back.
        """

    def fingerprinted(self, fingerprints: range, limit: int) -> list[int]:
        """Return the keys of the memories whose fingerprint is in this range."""

    def known_fingerprints(self, prefixes: Collection[int], bits: int) -> list[int]:
        """Return the prefixes that equal `fingerprint >> bits` of a memory, even if deleted."""

    def scan(
        self, after: int, limit: int, *, origin: str | None = None, deleted: bool = False
    ) -> list[int]:
        """Return the next `limit` memory keys above `after`, ascending.

        By default this covers all memories, deleted or not. With `origin`, it covers only the live
        memories mirrored from that source, and with `deleted`, only the deleted memories.
        """

    def narrow(self, keys: Collection[int], where: Filter) -> list[int]:
        """Return those of `keys` whose memories match the filter."""

    def sort_keys(
        self, keys: Collection[int], limit: int, before: SortKey | None = None
    ) -> list[SortKey]:
        """Return these memories' top `limit` sort keys below `before`, descending."""

    def browse(
        self, where: Filter, limit: int, *, offset: int = 0, before: SortKey | None = None
    ) -> list[SortKey]:
        """Return the matching memories' top `limit` sort keys below `before`, descending."""

    def keys(self, where: Filter) -> Sequence[int]:
        """Return the keys of all memories that match the filter."""

    def newest(self, where: Filter, limit: int) -> list[int]:
        """Return the keys of the memories that match the filter, newest first."""

    def project_keys(self, among: Collection[int] | None = None) -> list[str]:
        """Return the distinct project keys. With `among`, a store may check only those memories."""

    def count(self, where: Filter) -> int:
        """Count the memories that match the filter."""

    def count_by(self, group: Group, where: Filter) -> dict[str, int]:
        """Count the matching memories by type, or by project key (`global` for no project)."""


class EventFilter(NamedTuple):
    """Conditions on the rows of the change feed. None means no condition."""

    since: int | None = None
    # In `caseless` form. Matches a whole author, or either name in `user (client)`.
    author: str | None = None
    # Project keys, where `global` means no project. Matches `project` or `other_project`.
    projects: tuple[str, ...] | None = None
    watermark: int | None = None
    # Only events with a key above this.
    after: int | None = None


class EventPlace(NamedTuple):
    """An event's sort key. The feed is in descending order."""

    at: int
    key: int


class HistoryReads(Protocol):
    def revisions(
        self, keys: Collection[int], *, lowest: int = 1
    ) -> dict[int, list[RevisionRecord]]:
        """Return each memory's earlier revisions, if any, ascending from number `lowest`."""

    def events(
        self, where: EventFilter, limit: int, *, offset: int = 0, before: EventPlace | None = None
    ) -> list[Event]:
        """Return the events that match the filter and are older than `before`, newest first."""

    def count_events(self, where: EventFilter) -> int:
        """Count the events that match the filter."""


# A posting is `key << CODE_BITS | code`. The code says where and how often the memory has the term.
CODE_BITS = 12
# One memory's index entry: maps each code to space-separated terms. No term appears twice.
Terms = dict[int, str]


class Bound(NamedTuple):
    """Limits a search index lookup to `limit` postings, of memories with keys up to `watermark`."""

    limit: int
    watermark: int


class SearchReads(Protocol):
    def postings(
        self,
        terms: Sequence[str],
        *,
        prefix: bool = False,
        but: Sequence[str] = (),
        bound: Bound | None = None,
    ) -> Sequence[int]:
        """Return the sorted postings of these terms or, with `prefix`, of terms starting with them.

        Postings that also belong to a term in `but` may be omitted, and with a `bound` they must
        be. If there are more postings than the bound allows, any subset of them may be returned.
        """

    def newest_with(self, terms: Sequence[str], limit: int) -> list[list[int]]:
        """Return the keys of up to `limit` memories per term, the newest if possible."""

    def indexed(self, keys: Collection[int]) -> dict[int, Terms]:
        """Return the terms that the search index holds for these memories."""

    def texts(self, where: Filter, sought: Sequence[str]) -> Iterator[tuple[int, str, str]]:
        """Yield each memory's key, title and other text (summary, content, tags and files).

        The other text is joined by newlines. A store may skip a memory whose folded text contains
        none of the `sought` strings.
        """

    def vectors(self, since: int) -> Iterator[Vectors]:
        """Yield the vectors written or cleared after stamp `since`, even of deleted memories."""


Outcome = TypeVar("Outcome")
# JSON values to set in `meta`, by table and name. None removes a row. See `stores/meta.py`.
MetaRows = dict[tuple[str, str], Any]


class Entry(NamedTuple):
    """A memory with its search index, ready to be written. A deleted memory has no terms."""

    memory: MemoryRecord
    terms: Terms


class Embedding(NamedTuple):
    """The vectors of one memory's passages, and the embedding model that made them."""

    model: str
    data: bytes


@dataclass(slots=True, kw_only=True)
class WriteSet:
    """Writes that are applied atomically, in the order of these fields."""

    # Inserted in this order, or replaced whole by id, keeping the key. A memory's vectors are
    # cleared when its title, summary or content changes. Its `earlier` revisions replace the stored
    # ones from the first of their numbers on. Stored revisions numbered `revision` or higher are
    # removed. A memory's links are hidden when it is deleted, and shown again when it is restored.
    memories: list[Entry] = field(default_factory=list)
    # Inserted or replaced by id, keeping the key. Both endpoints must exist, and a replacement must
    # have the same endpoints and type. `hidden` is ignored: the store derives it.
    links: list[LinkRecord] = field(default_factory=list)
    # By memory id. Each gets a new stamp from the key sequence.
    vectors: dict[str, Embedding] = field(default_factory=dict)
    # Keys of memories to remove permanently, with all their links, vectors and revisions.
    erase: list[int] = field(default_factory=list)
    meta: MetaRows = field(default_factory=dict)
    # Renames project keys in the change feed: maps each old key to a new one, or to None.
    refiled: dict[str, str | None] = field(default_factory=dict)
    # Appended to the change feed. Each gets a key.
    events: list[Event] = field(default_factory=list)
    # Each replaces the stored event with the same key. Only an upgrade uses this.
    converted_events: list[Event] = field(default_factory=list)

    def __bool__(self) -> bool:
        parts = (self.memories, self.links, self.vectors, self.erase, self.meta, self.events)
        return any(parts) or bool(self.refiled or self.converted_events)


class Transactions(Protocol):
    """The transaction methods, which work on a store of any format."""

    backend: Backend
    # The path or URL, without a password.
    target: str

    def close(self) -> None:
        """Close the file or the connection. It is safe to call this twice."""

    def snapshot(self) -> AbstractContextManager[object]:
        """Make reads consistent, if the engine can. May nest in `snapshot`, `write` and `job`."""

    def write(self, plan: Callable[[], tuple[WriteSet, Outcome]]) -> Outcome:
        """Run `plan`, and durably apply its `WriteSet`, as one serializable transaction.

        After a conflict a store may run `plan` again, so a plan must only read. If it raises,
        nothing is written.
        """

    def job(self, name: str) -> AbstractContextManager[object]:
        """Group many writes into a named job.

        A job is one transaction if the back end `rolls_back_jobs`. Otherwise, `unfinished` lists
        `name` from the job's first write until a job of that name succeeds.
        """

    def unfinished(self) -> list[str]:
        """Return the names of the jobs that are running or were interrupted."""

    def meta(self, table: str, names: Collection[str] | None) -> dict[str, Any]:
        """Return a table's rows with these names, or all its rows, as `WriteSet.meta` set them."""

    def watermark(self) -> int:
        """Return the highest key or stamp assigned so far; 0 in a new store."""

    def lineage(self) -> object:
        """Return a value that changes when the store is replaced, which invalidates old keys."""

    def changed_since(self, watermark: int) -> bool:
        """Whether reads in this snapshot may have seen a write that came after `watermark`."""


class Upgrades(Protocol):
    def stored_format(self) -> int:
        """Return the store's format version. Opening fails if it is newer than `FORMAT`."""

    def adopt_format(self, convert_meta: Callable[[dict[str, str]], MetaRows]) -> None:
        """Change the schema to the current format, and record that format. Call inside a job.

        The same write replaces the `meta_blobs` with the rows that `convert_meta` returns for them.
        From then on, an older release refuses the store, even if it already has it open. The search
        index is invalid until every memory has been rewritten.
        """

    def meta_blobs(self) -> dict[str, str]:
        """Return the JSON blobs in which formats 1 to 3 kept `meta`, by table name."""

    def foreign_rows(self) -> Iterator[Row] | None:
        """Return the memories, then the links, that MemoryGraph wrote in this store, or None.

        Writing such a row back converts it in place. To do that, iterate over them inside a job.
        """


class Counts(NamedTuple):
    current_links: int
    ended_links: int
    deleted_memories: int


class Totals(NamedTuple):
    current_by_type: dict[str, int]
    # Averages over the live memories and the current links; 0 if there are none.
    importance: float
    confidence: float

    @classmethod
    def of(cls, links: Sequence[Sequence[Any]], importance: float | None) -> "Totals":
        """Build totals from `links`, which has a (type, count, sum of confidences) row per type."""
        by_type = {type: count for type, count, _ in links}
        confidence = sum(total for _, _, total in links) / max(1, sum(by_type.values()))
        return cls(by_type, importance or 0, confidence)


class Description(NamedTuple):
    engine_version: str
    size_bytes: int | None = None
    # Warnings about engine settings that could lose an acknowledged write.
    cautions: Sequence[str] = ()


class Fault(NamedTuple):
    """A problem found in a store, described in a sentence for the user."""

    text: str
    # Whether the engine's files are corrupt, so that further reads would fail or be wrong.
    is_damage: bool = False


class Maintenance(Protocol):
    def counts(self) -> Counts:
        """Count the current links, the ended links and the deleted memories."""

    def totals(self) -> Totals:
        """Return the link counts by type, and the average importance and confidence."""

    def describe(self) -> Description:
        """Return the engine's version and warnings, and the store's size. Works on any format."""

    def check(self) -> list[Fault]:
        """Find engine-level faults: corruption, dangling links and inconsistent derived data."""

    def reset_derived(self) -> None:
        """Drop orphaned and derived data. Call inside a job, then rewrite every memory."""

    def scrub(self) -> None:
        """Remove traces of erased memories from the engine's files. Call outside a transaction."""

    def copy_to(self, path: Path) -> None:
        """Copy the committed data to a new file. Only for a back end that has `copies_as`.

        It works on a store of any format, and inside a job too.
        """

    def replace_with(self, path: Path, *, keep: Path) -> None:
        """Save the store to `keep`, then replace it with the file at `path` in one transaction.

        Only for a back end whose `copies_as` is SQLite. The file must have the current format, and
        may be modified.
        """


class Store(
    Transactions, MemoryReads, SearchReads, LinkReads, HistoryReads, Maintenance, Upgrades, Protocol
):
    """The full interface that a back end implements."""
