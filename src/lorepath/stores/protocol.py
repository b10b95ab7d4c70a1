"""The protocol that a back end implements. A store fetches and applies; rules live above it.

The protocol has one part for each job. Every read runs inside `snapshot`, `write` or `job`, on the
calling thread. Deleted memories and hidden links are left out, and results come in any order,
unless a method says otherwise.
"""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

from lorepath.domain.memory import MemoryRecord, RevisionRecord
from lorepath.domain.records import Event, LinkRecord, Ref, Row, Step, Vectors
from lorepath.stores.backends import Backend

# The link types to follow. None is every type.
Types = frozenset[str] | None
NO_TYPES: frozenset[str] = frozenset()
# A cap on the links to read that no store reaches.
NO_CAP = 2**40
# `history` adds ended links to the current ones, and `all` adds hidden links too.
Scope = Literal["current", "history", "all"]
# Of a memory's links: those that start at it, those that point at it, or all.
Direction = Literal["out", "in", "both"]

# A link's state, as every store records it. It is hidden while either end is deleted.
CURRENT, ENDED, HIDDEN = 0, 1, 2


def state_of(link: LinkRecord) -> int:
    if link.hidden:
        return HIDDEN
    if link.valid_until is not None:
        return ENDED
    return CURRENT


def both_ways(pairs: Collection[tuple[int, int]]) -> set[tuple[int, int]]:
    return {*pairs, *((second, first) for first, second in pairs)}


class View(NamedTuple):
    """Which links count: those current now or at `as_of`, with no key above `watermark`."""

    as_of: int | None = None
    watermark: int | None = None


NOW = View()


# How many earlier versions a store keeps with each link. They are a JSON list of `[stamp, state,
# strength]`, where the stamp is that of the write that replaced the version.
EARLIER_VERSIONS = 16


class LinkVersions(NamedTuple):
    """The columns from which a link's state and strength at an earlier watermark are rebuilt."""

    state: int
    valid_from: int
    valid_until: int | None
    earlier: str | None

    def step_then(self, step: Step, view: View) -> Step | None:
        """The current `step` as it was at the view's watermark; None if it was not in the view."""
        state = self.state
        assert view.watermark is not None
        for stamp, earlier_state, strength in json.loads(self.earlier or "[]"):
            if stamp > view.watermark:
                state = earlier_state
                step = step._replace(strength=float(strength))
                break
        if view.as_of is None:
            return step if state == CURRENT else None
        had_ended = (
            state == ENDED and self.valid_until is not None and self.valid_until <= view.as_of
        )
        if state == HIDDEN or self.valid_from > view.as_of or had_ended:
            return None
        return step


class LinkEnds(NamedTuple):
    """Many links as two columns of keys, which take far less memory than a tuple for each."""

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


class LinkReads(Protocol):
    def neighbours(
        self, keys: Collection[int], outgoing: Types, incoming: Types, view: View, cap: int
    ) -> LinkEnds | None:
        """The links at these keys; None if there are over `cap`."""

    def steps(
        self, keys: Collection[int], outgoing: Types, incoming: Types, view: View
    ) -> list[Step]:
        """The links that `neighbours` finds, each with its type, direction, label and strength."""

    def steps_then(
        self, keys: Collection[int], outgoing: Types, incoming: Types, view: View
    ) -> list[Step]:
        """What `steps` returned at the view's watermark, ignoring all later writes."""

    def degrees(self, keys: Collection[int], view: View, cap: int | None) -> dict[int, int]:
        """How many links leave each key, plus how many enter. Counting may stop past `cap`."""

    def edges(self, types: frozenset[str], view: View) -> Iterator[tuple[str, int, int]]:
        """The type, source and target of every link of these types."""

    def route(self, source: int, target: int, type: str) -> list[int] | None:
        """The keys along a shortest directed path of current links, or [] if there is none.

        None means that the store gave up, and the caller must search with `neighbours`. `source`
        and `target` must differ.
        """

    def links(
        self, keys: Collection[int], scope: Scope, *, outgoing_only: bool = False
    ) -> list[LinkRecord]:
        """Each link at these keys, once."""

    def links_between(self, pairs: Collection[tuple[int, int]], view: View) -> list[LinkRecord]:
        """Each link that joins one of these pairs, either way round, once."""

    def links_by_id(self, ids: Collection[str]) -> dict[str, LinkRecord]:
        """The links that have these ids, ended and hidden ones too."""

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
        """One memory's links that come after `after`, oldest first."""

    def links_with_context(self, view: View) -> Iterator[LinkRecord]:
        """Every link that has a context."""


Handler = TypeVar("Handler")
Group = Literal["type", "project"]


class Filter(Mapping[str, Any]):
    """Conditions on memories, by name, all of which must hold. With none it is false.

    The names are those in `search.filters.Filters`. Three of them have been worked out further:

    - `project_path`: has this `path` in its context, or was given one of these `names`;
    - `fields`: has all of these among its `tag_keys`;
    - `files`: has one of these texts in its `file_lines`.

    Four more only the library sets:

    - `projects`: has one of these project keys, where `global` is that of a memory without one;
    - `still_holds`: is not superseded;
    - `updated_after`: was last edited after this time;
    - `watermark`: has no higher key.

    A list is a tuple here, and a time is in microseconds. None and () are no condition.
    """

    def __init__(self, **conditions: object) -> None:
        # In order of name, so that equal filters look the same to a cursor.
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
        """This filter, with these conditions in place of its own of the same names."""
        return Filter(**(self._conditions | conditions))

    def handled_by(self, handlers: Mapping[str, Handler]) -> Iterator[tuple[Handler, Any]]:
        """Each condition's value with a store's handler for it.

        A condition that is passed over would widen the answer unseen, so it is an error.
        """
        for name, value in self._conditions.items():
            if name not in handlers:
                raise NotImplementedError(f"This store does not handle the filter {name}.")
            yield handlers[name], value


EVERY_MEMORY = Filter()


class SortKey(NamedTuple):
    """A memory's place in a list. Lists run from the highest to the lowest."""

    importance: float
    created: int
    key: int


class MemoryReads(Protocol):
    def find(self, ids: Collection[str]) -> dict[str, Ref]:
        """The memories that have these ids, deleted ones too."""

    def with_id_prefix(self, prefix: str, limit: int) -> list[Ref]:
        """Memories whose id begins with these hexadecimal digits and dashes, deleted ones too."""

    def refs(self, keys: Collection[int]) -> dict[int, Ref]:
        """The memories that have these keys, deleted ones too."""

    def memories(
        self, keys: Collection[int], *, chars: int | None = None
    ) -> dict[int, MemoryRecord]:
        """The records, deleted ones too. `chars` cuts the content, and may drop the context."""

    def fingerprinted(self, fingerprints: range, limit: int) -> list[int]:
        """The keys of memories that have one of these fingerprints."""

    def scan(
        self, after: int, limit: int, *, origin: str | None = None, deleted: bool = False
    ) -> list[int]:
        """The next `limit` keys above `after`, ascending.

        They are those of all memories, deleted or not; with `origin`, of the live ones from there;
        with `deleted`, of the deleted ones.
        """

    def narrow(self, keys: Collection[int], where: Filter) -> list[int]:
        """The subset of the keys whose memories pass the filter."""

    def sort_keys(
        self, keys: Collection[int], limit: int, before: SortKey | None = None
    ) -> list[SortKey]:
        """The highest sort keys of these memories that are lower than `before`, falling."""

    def browse(
        self, where: Filter, limit: int, *, offset: int = 0, before: SortKey | None = None
    ) -> list[SortKey]:
        """The highest sort keys lower than `before` among the memories that pass, falling."""

    def keys(self, where: Filter) -> Sequence[int]:
        """The keys of all the memories that pass."""

    def newest(self, where: Filter, limit: int) -> list[int]:
        """The keys of the memories that pass, the last created first."""

    def project_keys(self, among: Collection[int] | None = None) -> list[str]:
        """The distinct project keys: of all memories, or at least of these."""

    def count(self, where: Filter) -> int:
        """How many memories pass."""

    def count_by(self, group: Group, where: Filter) -> dict[str, int]:
        """How many memories pass, for each type or for each project key and `global`."""


class EventFilter(NamedTuple):
    """Conditions on the rows of the change feed. None means no condition."""

    since: int | None = None
    # In `caseless` form. It also matches either name in `user (client)`.
    author: str | None = None
    # Project keys, where `global` is that of an event without one. Either of its two may match.
    projects: tuple[str, ...] | None = None
    watermark: int | None = None
    # Only those with a higher key.
    after: int | None = None


class EventPlace(NamedTuple):
    """An event's sort key. The feed is in descending order."""

    at: int
    key: int


class HistoryReads(Protocol):
    def revisions(
        self, keys: Collection[int], *, lowest: int = 1
    ) -> dict[int, list[RevisionRecord]]:
        """The earlier revisions of each memory that has any, ascending from the number `lowest`."""

    def events(
        self, where: EventFilter, limit: int, *, offset: int = 0, before: EventPlace | None = None
    ) -> list[Event]:
        """The newest events that pass the filter and come after `before` in the feed."""

    def count_events(self, where: EventFilter) -> int:
        """How many events pass the filter."""


# A posting is `key << CODE_BITS | code`. The code says where and how often the memory has the term.
CODE_BITS = 12
# One memory's index: for each code, its terms, separated by spaces. No term appears twice.
Terms = dict[int, str]


class Bound(NamedTuple):
    """A cap on a look-up: at most `limit` postings, of memories with no key above `watermark`."""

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
        """The postings of these terms, rising; with `prefix`, of all terms that begin with one.

        Postings that also belong to a term in `but` may be left out, and with a `bound` they must
        be. If there are more postings than the bound allows, any of them may be returned.
        """

    def newest_with(self, terms: Sequence[str], limit: int) -> list[list[int]]:
        """For each term, the keys of up to `limit` memories with it, the newest if possible."""

    def indexed(self, keys: Collection[int]) -> dict[int, Terms]:
        """What the search index holds for these memories."""

    def texts(self, where: Filter, sought: Sequence[str]) -> Iterator[tuple[int, str, str]]:
        """Each memory's key, title, and the rest: summary, content, tags and files, in lines.

        A memory may be left out if, once folded, it would have none of the `sought` texts.
        """

    def vectors(self, since: int) -> Iterator[Vectors]:
        """The vectors written or emptied after the stamp `since`, of deleted memories too."""


Outcome = TypeVar("Outcome")
# JSON values to set in `meta`, by table and name. None removes a row. See `stores/meta.py`.
MetaRows = dict[tuple[str, str], Any]


class Entry(NamedTuple):
    """A memory with its search index, ready to be written. A deleted memory has no terms."""

    memory: MemoryRecord
    terms: Terms


class Embedding(NamedTuple):
    """The vectors of one memory's passages, and the model that made them."""

    model: str
    data: bytes


@dataclass(slots=True, kw_only=True)
class WriteSet:
    """Writes that are applied together or not at all, in the order of these fields."""

    # Inserted in this order, or replaced whole by id, keeping the key. A memory's vectors are
    # emptied when its title, summary or content changes. Its `earlier` revisions replace the stored
    # ones from their first number on. Stored revisions from its own number on are removed.
    memories: list[Entry] = field(default_factory=list)
    # Inserted or replaced by id, keeping the key. Both ends exist, and a replacement has the same
    # ends and type.
    links: list[LinkRecord] = field(default_factory=list)
    # By memory id. Each gets a new stamp from the key sequence.
    vectors: dict[str, Embedding] = field(default_factory=dict)
    # Keys of memories to remove for good, with all their links, vectors and revisions.
    erase: list[int] = field(default_factory=list)
    meta: MetaRows = field(default_factory=dict)
    # Files the feed's rows that have each project key under another, or under none.
    refiled: dict[str, str | None] = field(default_factory=dict)
    # Added to the feed. Each gets a key.
    events: list[Event] = field(default_factory=list)

    def __bool__(self) -> bool:
        parts = (self.memories, self.links, self.vectors, self.erase, self.meta, self.events)
        return any(parts) or bool(self.refiled)


class Transactions(Protocol):
    """The transaction methods, which work on a store of any format."""

    backend: Backend
    # The path or URL, without a password.
    target: str

    def close(self) -> None:
        """Close the file or the connection. Closing twice does no harm."""

    def snapshot(self) -> AbstractContextManager[object]:
        """Reads inside see one state, where the engine can. Nests in itself, `write` and `job`."""

    def write(self, plan: Callable[[], tuple[WriteSet, Outcome]]) -> Outcome:
        """Run `plan`, and durably apply its `WriteSet` as if no other write had come between.

        A store may run `plan` again to that end, so a plan only reads. If it raises, nothing is
        written.
        """

    def job(self, name: str) -> AbstractContextManager[object]:
        """Group many writes.

        They are one transaction where the back end `rolls_back_jobs`. Elsewhere, `name` is in
        `unfinished` from the job's first write until a job of that name succeeds.
        """

    def unfinished(self) -> list[str]:
        """The names of the jobs that are under way, or were cut short."""

    def meta(self, table: str, names: Collection[str] | None) -> dict[str, Any]:
        """Return a table's rows with these names, or all its rows, as `WriteSet.meta` set them."""

    def watermark(self) -> int:
        """The highest key or stamp given so far; 0 in a new store."""

    def lineage(self) -> object:
        """A value that changes when the store is replaced, after which keys may mean other rows."""

    def changed_since(self, watermark: int) -> bool:
        """Whether reads in this snapshot may have seen a write that came after `watermark`."""


class Upgrades(Protocol):
    def stored_format(self) -> int:
        """The format that the store has now. A store of a later format than ours never opens."""

    def adopt_format(self, convert_meta: Callable[[dict[str, str]], MetaRows]) -> None:
        """Inside a job: make room for the fields of today's format, and mark the store with it.

        The same write replaces the `meta_blobs` with the rows that `convert_meta` makes of them.
        From then on, an older release refuses the store, even if it has it open. The search index
        is void until every memory has been written again.
        """

    def meta_blobs(self) -> dict[str, str]:
        """Return the JSON blobs in which formats 1 to 3 kept `meta`, by table name."""

    def foreign_rows(self) -> Iterator[Row] | None:
        """The memories, then the links, that MemoryGraph has written among ours; None if none.

        Read them inside a job. Writing such a row makes it ours, in place.
        """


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
    def of(cls, links: Sequence[Sequence[Any]], importance: float | None) -> "Totals":
        """`links` has a row for each type: its name, its count and its sum of confidences."""
        by_type = {type: count for type, count, _ in links}
        confidence = sum(total for _, _, total in links) / max(1, sum(by_type.values()))
        return cls(by_type, importance or 0, confidence)


class Description(NamedTuple):
    engine_version: str
    size_bytes: int | None = None
    # The engine's settings under which it could lose an acknowledged write.
    cautions: Sequence[str] = ()


class Fault(NamedTuple):
    """Something wrong with a store, as a sentence for its user."""

    text: str
    # The engine's own files are damaged, so reading on would fail or mislead.
    is_damage: bool = False


class Maintenance(Protocol):
    def counts(self) -> Counts:
        """Count the current links, the ended links and the deleted memories."""

    def totals(self) -> Totals:
        """The links by type, and the mean importance and confidence, for the statistics."""

    def describe(self) -> Description:
        """The engine, its settings and the store's size. It works on a store of any format."""

    def check(self) -> list[Fault]:
        """Faults that only the engine can see: damage, dangling links, and its derived data."""

    def reset_derived(self) -> None:
        """Inside a job: drop what `check` finds stray, before every memory is written again."""

    def scrub(self) -> None:
        """Outside any transaction: remove what the engine's files still hold of erased memories."""

    def copy_to(self, path: Path) -> None:
        """Copy what is committed to a new file. Only for a back end that has `copies_as`.

        It works on a store of any format, and inside a job too.
        """

    def replace_with(self, path: Path, *, keep: Path) -> None:
        """Replace the store with the file at `path` in one transaction, saving it first to `keep`.

        Only for a back end that `copies_as` SQLite. The file is of today's format, and may be
        written to.
        """


class Store(
    Transactions, MemoryReads, SearchReads, LinkReads, HistoryReads, Maintenance, Upgrades, Protocol
):
    """A whole back end."""
