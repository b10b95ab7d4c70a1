"""Memories, links and pages as the library returns them. `to_dict` gives their JSON form."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar, dataclass_transform, overload

from lorepath.base.secrets import masked
from lorepath.base.times import to_datetime
from lorepath.domain import visibility
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord, Ref
from lorepath.domain.vocabulary import MENTION, Pointing, hop_kind, pointing
from lorepath.errors import LorepathError

Item = TypeVar("Item")
# A progress callback: (stage, amount done, total or None if unknown).
Progress = Callable[[str, int, int | None], None]

# The path tools spell their arguments and keys as Tana's tools do.
PATH_SPELLING = {
    "source": "from",
    "target": "to",
    "max_depth": "maxDepth",
    "all_paths": "allPaths",
    "as_of": "asOf",
    "exclude_tags": "excludeTags",
}

# The `note` of an edit that left a memory as it was.
UNCHANGED = "Nothing was changed: the memory already had these values."
NOTHING_TO_RELEASE = "Nothing was changed: the memory is neither private nor held back."

NOT_RECEIVED = "The team's memory has not been received here yet."

# In reply text, the prefix before the reasons why a memory is stale.
STALE = "May be out of date:"

# Types that need no conversion for JSON.
_PLAIN = frozenset({str, int, float, bool, type(None), dict})


def unwatched(stage: str, done: int, total: int | None) -> None:
    """The default `Progress` callback, which does nothing."""


def omitted_if_none() -> Any:
    """Declare a field that defaults to None, and is omitted from the JSON form when None."""
    return field(default=None, metadata={"optional": True})


@dataclass_transform()
class Result:
    """Base class that makes each subclass a dataclass with a JSON form.

    `__eq__` and `__repr__` are defined once here, because generating them for each subclass would
    slow start-up.
    """

    _optional: ClassVar[frozenset[str]]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        declared = fields(dataclass(cls, repr=False, eq=False))  # type: ignore[arg-type]
        cls._optional = frozenset(one.name for one in declared if one.metadata)

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return vars(self) == vars(other)

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__qualname__}({shown})"

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as JSON values, with times in ISO 8601."""
        form = {}
        for name, value in vars(self).items():
            if value is None and name in self._optional:
                continue
            # Skip the function call for plain values, since a page has thousands of them.
            form[name] = value if type(value) in _PLAIN else _json_form(value)
        return form

    @staticmethod
    def _json_name(name: str) -> str:
        return name


def _json_form(value: Any) -> Any:
    if isinstance(value, list):
        return [_json_form(item) for item in value]
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, Result):
        return value.to_dict()
    return value


class Node(Result):
    """A memory's id and title."""

    id: str
    name: str

    @classmethod
    def of(cls, memory: Ref | MemoryRecord) -> Self:
        return cls(memory.id, masked(memory.title))


class EarlierLink(Result):
    """What a link's properties were before an edit, and when and by whom they had been set."""

    updated_at: datetime
    author: str | None
    strength: float
    confidence: float
    context: str | None


class Relationship(Result):
    """A link. It is current while `valid_until` is None."""

    id: str
    type: str
    from_memory_id: str
    from_title: str
    to_memory_id: str
    to_title: str
    label: str | None
    strength: float
    confidence: float
    context: str | None
    valid_from: datetime
    valid_until: datetime | None
    invalidated_by: str | None
    # Set by `history`, for a link that has been edited. Oldest first.
    earlier: list[EarlierLink] | None = omitted_if_none()
    # Set by `link`: a warning that the new link closed a loop.
    note: str | None = omitted_if_none()

    @classmethod
    def of(cls, link: LinkRecord, from_title: str, to_title: str) -> Self:
        valid_until = None
        if link.valid_until is not None:
            valid_until = to_datetime(link.valid_until)
        return cls(
            id=link.id,
            type=link.type,
            from_memory_id=link.from_id,
            from_title=masked(from_title),
            to_memory_id=link.to_id,
            to_title=masked(to_title),
            label=link.label or None,
            strength=link.strength,
            confidence=link.confidence,
            context=link.context,
            valid_from=to_datetime(link.valid_from),
            valid_until=valid_until,
            invalidated_by=link.invalidated_by,
        )


class Relation(Result):
    """The link that a hop follows. `direction` is `out` along the link and `in` against it."""

    type: str
    direction: str
    label: str | None = omitted_if_none()
    # On a path: the link's context, or the sentence that contains the reference. An implied link
    # has the same text here as in `label`.
    evidence: str | None = omitted_if_none()

    @classmethod
    def of(cls, link_type: str, label: str | None, *, outgoing: bool) -> Self:
        """Return the relation for following a stored link forwards (`outgoing`) or backwards."""
        direction = "out" if outgoing else "in"
        return cls(hop_kind(link_type, outgoing=outgoing), direction, label or None)

    @property
    def short_label(self) -> str | None:
        """The label to put on its arrow. A mention's is a sentence, and is shown as evidence."""
        return None if self.type == MENTION else self.label

    @property
    def points(self) -> Pointing:
        """Which way its arrow is drawn: `forward`, `back` or `none`."""
        return pointing(self.type, outgoing=self.direction == "out")


class Hop(Result):
    """A node, and how it is reached from the one before it on a path, or from a memory."""

    node: Node
    relation: Relation | None


class Hit(Result):
    """A memory as a row of a list or of search results."""

    id: str
    type: str
    title: str
    snippet: str
    tags: list[str]
    importance: float
    created_at: datetime
    summary: str | None = omitted_if_none()
    # A Tana node's nearest ancestors, outermost first.
    trail: list[str] | None = omitted_if_none()
    # Set by `related`: the distance in hops, and the last hop, which starts at `via`.
    distance: int | None = omitted_if_none()
    relation: Relation | None = omitted_if_none()
    strength: float | None = omitted_if_none()
    via: Node | None = omitted_if_none()
    # Set by `recall` and `brief`: why the memory was included.
    why: str | None = omitted_if_none()
    # The memory that supersedes this one.
    superseded_by: Node | None = omitted_if_none()
    # None for a global memory.
    project: str | None = None
    status: str | None = omitted_if_none()
    # Set by `order`. `waits_for` lists at most 100; `waits_for_total` is set only if it has more.
    stage: int | None = omitted_if_none()
    waits_for: list[Node] | None = omitted_if_none()
    waits_for_total: int | None = omitted_if_none()
    in_loop: bool | None = omitted_if_none()
    # Why the memory is stale: the files or names it mentions that the working tree lacks.
    stale: list[str] | None = omitted_if_none()
    claimed_by: str | None = omitted_if_none()
    claimed_until: datetime | None = omitted_if_none()
    # The status in an imported plan that keeps a task from being ready, such as `in progress`.
    plan_status: str | None = omitted_if_none()
    # Set by `order`, for a memory that has `PART_OF` parts.
    parts_done: int | None = omitted_if_none()
    parts_total: int | None = omitted_if_none()
    # Set by `brief`, if someone else wrote this version.
    author: str | None = omitted_if_none()
    # In a text with headings: that of the passage that matched.
    section: str | None = omitted_if_none()
    # For a problem or an error that is solved: the first few memories that solve it.
    solved_by: list[Node] | None = omitted_if_none()


class OutlineItem(Result):
    """A descendant in an outline. A direct child has depth 1."""

    id: str
    title: str
    depth: int


class Memory(Result):
    """A memory with its full content.

    `get` fills in the first few `relationships`, and `store` fills in `duplicates` and `similar`.
    `project` is None for a global memory. `note` is a remark or warning about an edit.
    """

    id: str
    type: str
    title: str
    content: str
    summary: str | None
    tags: list[str]
    importance: float
    context: dict[str, Any]
    created_at: datetime
    updated_at: datetime
    relationships: list[Relationship] | None = omitted_if_none()
    relationships_total: int | None = omitted_if_none()
    duplicates: list[Node] | None = omitted_if_none()
    project: str | None = None
    status: str | None = None
    superseded_by: Node | None = omitted_if_none()
    note: str | None = omitted_if_none()
    outline: list[OutlineItem] | None = omitted_if_none()
    # The revision number, from 1, and that revision's author if known.
    revision: int = 1
    author: str | None = None
    similar: list[Hit] | None = omitted_if_none()
    # Set by `get`. See `Hit.stale`.
    stale: list[str] | None = omitted_if_none()
    # Set by an edit that marks the memory done: the work that this unblocks.
    unblocked: list[Node] | None = omitted_if_none()
    # `private` or `held back`, if a sync does not send this version until it is shared.
    withheld: str | None = omitted_if_none()
    # Set by `get`: the best few connections that only the texts make.
    implied_links: list[Hop] | None = omitted_if_none()
    # Set by `get`, if `content` is only the section under this heading.
    section: str | None = omitted_if_none()
    # Set by `get`. See `Hit.solved_by`.
    solved_by: list[Node] | None = omitted_if_none()

    @classmethod
    def of(cls, memory: MemoryRecord, project: str | None) -> Self:
        return cls(
            id=memory.id,
            type=memory.type,
            title=memory.title,
            content=memory.content,
            summary=memory.summary,
            tags=list(memory.tags),
            importance=memory.importance,
            context=memory.context,
            created_at=to_datetime(memory.created),
            updated_at=to_datetime(memory.updated),
            project=project,
            status=memory.status,
            revision=memory.revision,
            author=memory.author,
            withheld=visibility.of(memory) if visibility.is_withheld(memory) else None,
        )


class HasId(Protocol):
    @property
    def id(self) -> str: ...


# A memory as a caller names it: by a text, or by a result that has its id.
MemoryName = str | HasId


class _Continued:
    """Holds the call that fetches the page after a cursor. A slot is no part of a page's data."""

    __slots__ = ("_after",)
    _after: "Callable[[str], PaginatedResult[Any]]"

    def __getstate__(self) -> dict[str, Any]:
        """Leave the call out of a pickle or a copy, since it holds an open graph."""
        return vars(self)


class PaginatedResult(Result, _Continued, Generic[Item]):
    """One page of a list, with the exact total count.

    Iteration, `len` and indexing cover this page's `results`. `all()` goes on to the list's end.
    A page is true even if it is empty: test `results` or `total_count`.
    """

    results: list[Item]
    total_count: int
    limit: int
    offset: int
    has_more: bool
    next_offset: int | None
    next_cursor: str | None
    # A remark for the reader, such as that no memory matched all the words.
    note: str | None = omitted_if_none()

    def __iter__(self) -> Iterator[Item]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __bool__(self) -> bool:
        return True

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | list[Item]:
        return self.results[index]

    def all(self) -> Iterator[Item]:
        """Yield this page's rows and every later one, by cursor. The graph must still be open."""
        page = self
        yield from page.results
        while page.next_cursor:
            if not hasattr(self, "_after"):
                raise LorepathError(
                    "A copy of a page can't fetch more rows. Repeat the call with its next_cursor."
                )
            page = self._after(page.next_cursor)
            yield from page.results
