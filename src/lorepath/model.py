"""What the library returns. `to_dict` gives the JSON form that the tools and `--json` share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, ClassVar, Generic, Self, TypeVar, dataclass_transform

from lorepath.base.messages import respelled
from lorepath.base.secrets import masked
from lorepath.base.times import to_datetime
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord, Ref
from lorepath.domain.vocabulary import Pointing, hop_kind, pointing

Item = TypeVar("Item")
# Told what is being done, how much of it is done, and how much there is if that is known.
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

# What the text of a reply has before the reasons why a memory is stale.
STALE = "May be out of date:"

# The types of value that are their own JSON form.
_PLAIN = frozenset({str, int, float, bool, type(None), dict})


def unwatched(stage: str, done: int, total: int | None) -> None:
    """The `Progress` of a caller who gave none."""


def _omitted_if_none() -> Any:
    """Declare a field that is None by default, and that the JSON form then leaves out."""
    return field(default=None, metadata={"optional": True})


@dataclass_transform()
class Result:
    """Each subclass is a dataclass with a JSON form.

    It has the two methods that `dataclass` would write for each, which takes much of a start-up.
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
        """The fields as JSON values, with times in ISO 8601."""
        form = {}
        for name, value in vars(self).items():
            if value is None and name in self._optional:
                continue
            # Most values are plain, and a page has thousands, so they are spared a call.
            form[name] = value if type(value) in _PLAIN else _json_form(value)
        return form

    @staticmethod
    def _json_name(name: str) -> str:
        return name


class _CamelResult(Result):
    """A result of the path tools, whose keys are in camel case."""

    def to_dict(self) -> dict[str, Any]:
        return {self._json_name(name): value for name, value in super().to_dict().items()}

    @staticmethod
    def _json_name(name: str) -> str:
        if name in PATH_SPELLING:
            return PATH_SPELLING[name]
        first, *others = name.split("_")
        return first + "".join(word.title() for word in others)


def _json_form(value: Any) -> Any:
    if isinstance(value, list):
        return [_json_form(item) for item in value]
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, Result):
        return value.to_dict()
    return value


class Node(Result):
    """A memory, named."""

    id: str
    name: str

    @classmethod
    def of(cls, memory: Ref | MemoryRecord) -> Self:
        return cls(memory.id, masked(memory.title))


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
    # From `link`: a warning of the loop that it has closed.
    note: str | None = _omitted_if_none()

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
    """How a hop is made. `direction` is `out` along a link and `in` against it."""

    type: str
    direction: str
    label: str | None = _omitted_if_none()
    # On a path: the link's context, or the sentence in which a reference stands.
    evidence: str | None = _omitted_if_none()

    @classmethod
    def of(cls, link_type: str, label: str | None, *, outgoing: bool) -> Self:
        """The hop that walks a stored link along its direction, or against it."""
        direction = "out" if outgoing else "in"
        return cls(hop_kind(link_type, outgoing=outgoing), direction, label or None)

    @property
    def points(self) -> Pointing:
        """Which way its arrow is drawn: `forward`, `back` or `none`."""
        return pointing(self.type, outgoing=self.direction == "out")


class Hit(Result):
    """A memory in a list."""

    id: str
    type: str
    title: str
    snippet: str
    tags: list[str]
    importance: float
    created_at: datetime
    summary: str | None = _omitted_if_none()
    # A Tana node's nearest ancestors, outermost first.
    trail: list[str] | None = _omitted_if_none()
    # From `related`: how many hops away it is, and the last of them, which starts at `via`.
    distance: int | None = _omitted_if_none()
    relation: Relation | None = _omitted_if_none()
    strength: float | None = _omitted_if_none()
    via: Node | None = _omitted_if_none()
    # From `recall` and `brief`: why it came.
    why: str | None = _omitted_if_none()
    # What has taken its place.
    superseded_by: Node | None = _omitted_if_none()
    # None for a global memory.
    project: str | None = None
    status: str | None = _omitted_if_none()
    # From `order`. `waits_for` has a hundred at most, and the total is there only if it is cut.
    stage: int | None = _omitted_if_none()
    waits_for: list[Node] | None = _omitted_if_none()
    waits_for_total: int | None = _omitted_if_none()
    in_loop: bool | None = _omitted_if_none()
    # What it says of the code that the reader's working tree no longer has.
    stale: list[str] | None = _omitted_if_none()
    claimed_by: str | None = _omitted_if_none()
    claimed_until: datetime | None = _omitted_if_none()
    # From `order`, for a whole.
    parts_done: int | None = _omitted_if_none()
    parts_total: int | None = _omitted_if_none()


class OutlineItem(Result):
    """A node under another. A child has the depth 1."""

    id: str
    title: str
    depth: int


class Memory(Result):
    """A whole memory. `get` fills in its first relationships, and `store` the memories
    that are its `duplicates` or `similar` to it.

    `project` is None for a global memory, and `note` is something to know about an edit.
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
    relationships: list[Relationship] | None = _omitted_if_none()
    relationships_total: int | None = _omitted_if_none()
    duplicates: list[Node] | None = _omitted_if_none()
    project: str | None = None
    status: str | None = None
    superseded_by: Node | None = _omitted_if_none()
    note: str | None = _omitted_if_none()
    outline: list[OutlineItem] | None = _omitted_if_none()
    # The number of this version, from 1, and who wrote it if that is known.
    revision: int = 1
    author: str | None = None
    similar: list[Hit] | None = _omitted_if_none()
    # From `get`, as for a `Hit`.
    stale: list[str] | None = _omitted_if_none()
    # From an edit that marks it done: the work that can start now.
    unblocked: list[Node] | None = _omitted_if_none()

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
        )


class Glance(Result):
    """Enough of a memory to draw it. `links` stops counting at 1,000."""

    id: str
    type: str
    title: str
    tags: list[str]
    trail: list[str]
    links: int


class Cycle(Result):
    """A directed cycle: each node links to the next, and the last to the first."""

    type: str
    nodes: list[Node]
    # How many memories can all reach each other with these, by links of this type.
    group_size: int
    # Of a loop across types: the hop from each node to the next.
    relations: list[Relation] | None = _omitted_if_none()
    # Relationships whose ending leaves the group without a cycle.
    cuts: list[Relationship] | None = _omitted_if_none()


class PaginatedResult(Result, Generic[Item]):
    """One page of a list, with the exact size of the whole."""

    results: list[Item]
    total_count: int
    limit: int
    offset: int
    has_more: bool
    next_offset: int | None
    next_cursor: str | None
    # Something that the reader should know, such as that no memory had all the words.
    note: str | None = _omitted_if_none()

    def __iter__(self) -> Iterator[Item]:
        return iter(self.results)


class Activity(PaginatedResult[Hit]):
    """A page of recent memories, with what is still open among them."""

    days: int = 0
    project: str | None = None
    counts_by_type: dict[str, int] = field(default_factory=dict)
    unresolved: list[Node] = field(default_factory=list)
    unresolved_total: int = 0


class NearbyMatches(PaginatedResult[Hit]):
    """A page of matches among the `searched` memories that are near one."""

    searched: int = 0


class WorkOrder(PaginatedResult[Hit]):
    """A page of open work, with the first of the loops that hold some of it up for good."""

    loops: list[Cycle] = field(default_factory=list)
    loops_total: int = 0


class Briefing(Result):
    """What to know on starting work. `left_out` counts, for each list, what found no room."""

    project: str | None
    key_memories: list[Hit]
    open_problems: list[Hit]
    ready_tasks: list[Hit]
    recent: list[Hit]
    left_out: dict[str, int]
    note: str | None = _omitted_if_none()
    # Key memories that are stale.
    needs_checking: list[Hit] = field(default_factory=list)
    # Memories that two stores changed in ways that met. Each one's `why` says how.
    conflicts: list[Hit] = field(default_factory=list)
    # The work that someone has claimed.
    in_progress: list[Hit] = field(default_factory=list)


class Claimed(Result):
    """The task that was taken or given up. With none, the `note` says why none is free."""

    task: Hit | None
    claimed_until: datetime | None
    note: str | None = _omitted_if_none()


class Project(Result):
    """A project, and how many memories it has."""

    name: str
    memories: int


class Projects(Result):
    """A store's projects, the largest first, and how many memories are of none."""

    projects: list[Project]
    global_memories: int
    current: str | None


class Renamed(Result):
    """A project's old and new name, and how many live memories moved. None is no project."""

    old: str
    new: str | None
    memories: int


class Hop(Result):
    """A node on a path, and how it was reached from the one before."""

    node: Node
    relation: Relation | None


class Path(Result):
    """`hops` starts with the source, so it has one item more than `distance`."""

    distance: int
    hops: list[Hop]
    cost: float = 0


class SharedField(Result):
    """A field that has this value on both ends of a path."""

    label: str
    value: str


class Shared(Result):
    """What two memories have in common that is no link."""

    tags: list[str] = field(default_factory=list)
    fields: list[SharedField] = field(default_factory=list)


class SearchStats(_CamelResult):
    """What a path search cost, and whether its depth or its budget is what ended it."""

    nodes_visited: int
    paths_found: int
    time_ms: float
    max_depth_reached: bool
    truncated: bool


class PathResult(_CamelResult):
    """The paths between two memories. Where there is none, `reason` and `suggestion` say why."""

    source: Node
    target: Node
    path_exists: bool
    shortest_distance: int | None
    paths: list[Path]
    has_more: bool
    search_stats: SearchStats
    # One of disconnected, blocked, too_far, unknown and truncated.
    reason: str | None = _omitted_if_none()
    suggestion: str | None = _omitted_if_none()
    suggested_max_depth: int | None = _omitted_if_none()
    shared: Shared = field(default_factory=Shared)

    def to_dict(self) -> dict[str, Any]:
        """The form that the path tools give, in which the suggestion too has their spelling."""
        form = super().to_dict()
        if self.suggestion:
            form["suggestion"] = respelled(self.suggestion, PATH_SPELLING)
        return form


class Deleted(Node):
    """A deleted memory. Its `note` names any that it superseded, and that are current again."""

    note: str | None = _omitted_if_none()


class Restored(Result):
    """A memory brought back. A link in `refused` would close a cycle, so it is back as ended."""

    id: str
    title: str
    relationships: int
    refused: list[Relationship]
    note: str | None = _omitted_if_none()


class Merged(Result):
    """The survivor of a merge. It has no copy of the links in `refused`."""

    id: str
    title: str
    merged: list[Node]
    # How many links it has gained.
    relationships: int
    refused: list[Relationship]
    note: str | None = _omitted_if_none()


class Duplicates(Result):
    """Memories that are likely copies of each other: the first 20 of `size`, oldest first."""

    memories: list[Hit]
    size: int


class Revision(Result):
    """A version of a memory, and how it differs from the one before."""

    revision: int
    updated_at: datetime
    author: str | None
    diff: str


class Change(Result):
    """A row of the feed. An import has no `id`, and a purged memory no `title`."""

    at: datetime
    author: str
    action: str
    id: str | None
    title: str | None
    # The rest of a link, or the memory that was merged.
    detail: str | None = _omitted_if_none()
    # From `undo`: why it is left as it is.
    reason: str | None = _omitted_if_none()


class Undone(Result):
    """An author's changes that are taken back, newest first, and those that are left."""

    changes: list[Change]
    left: list[Change]
    dry_run: bool
    note: str | None = _omitted_if_none()


class DeletedMany(Result):
    """The memories that are deleted together, or that a dry run would delete."""

    memories: list[Node]
    dry_run: bool
    note: str | None = _omitted_if_none()


class Redacted(Result):
    """The memories, and how many links, that a text was erased from."""

    id: str
    title: str
    memories: list[Node]
    relationships: int
    # The files that Lorepath has kept by itself, and that may still hold the text.
    copies: list[str] = field(default_factory=list)
    note: str | None = _omitted_if_none()


class Problem(Result):
    """A memory, by its id, and what a sync has to say of it."""

    id: str
    reason: str


class Synced(Result):
    """How many memories went each way. `held_back` also has the files that were skipped."""

    sent: int
    received: int
    conflicts: list[Problem]
    held_back: list[Problem]
    # What was purged or redacted here, since it was elsewhere.
    erased: list[Problem] = field(default_factory=list)


class ImportReport(Result):
    """`memories` and `relationships` are what the file gave; the rest is what became of them."""

    format: str
    memories: int = 0
    relationships: int = 0
    relationships_by_type: dict[str, int] = field(default_factory=dict)
    memories_added: int = 0
    memories_updated: int = 0
    memories_removed: int = 0
    relationships_added: int = 0
    relationships_ended: int = 0
    # How many rows were not taken, by reason.
    left_out: dict[str, int] = field(default_factory=dict)
    # Nodes that are gone from their source, but stay because the user linked to them.
    kept: list[Node] = field(default_factory=list)
    cycles: list[Cycle] = field(default_factory=list)
    cycles_total: int = 0
    notes: list[str] = field(default_factory=list)
    relationships_updated: int = 0
    # The first few of each, from an import that is not a mirror's first.
    added: list[Node] = field(default_factory=list)
    changed: list[Node] = field(default_factory=list)
    removed: list[Node] = field(default_factory=list)
    # The tool that wrote a folder of notes, if it is one that we know.
    dialect: str | None = _omitted_if_none()


class InitReport(Result):
    """What a repository's default branch has, and in `imported` what that changed in the store."""

    project: str
    branch: str
    # The decision records. Those that are accepted and not superseded are key memories.
    decisions: int
    accepted: int
    superseded: int
    notes: int
    imported: ImportReport


class ExportReport(Result):
    """What was written, and where."""

    path: str
    format: str
    memories: int = 0
    relationships: int = 0
    # What had to be altered or left out to fit the format.
    changes: list[str] = field(default_factory=list)
    # What became of an earlier export's notes in the same folder.
    notes: list[str] = field(default_factory=list)
    warning: str | None = _omitted_if_none()
    # How many of its memories have a secret, if any has.
    secrets: int | None = _omitted_if_none()


class MigrationReport(Result):
    """The counts take in deleted memories and ended relationships, which are copied too."""

    source: str
    target: str
    memories: int
    relationships: int
    dry_run: bool
    verified: bool


class Statistics(Result):
    """The totals and averages are of live memories and current relationships."""

    total_memories: int
    memories_by_type: dict[str, int]
    total_relationships: int
    relationships_by_type: dict[str, int]
    ended_relationships: int
    deleted_memories: int
    average_importance: float
    average_confidence: float


class Status(Result):
    """Where a store is, and how much it holds. `version` is that of its engine."""

    target: str
    backend: str
    version: str
    memories: int
    relationships: int
    ended_relationships: int
    deleted_memories: int
    size_bytes: int | None
    # Imports and migrations that were cut short on a server, and complete when run again.
    unfinished: list[str]
    notes: list[str]


class Checkup(Result):
    """`problems` is what is wrong now. Cycles are counted, but are no fault: imports keep them."""

    ok: bool
    problems: list[str]
    repaired: list[str]
    memories_checked: int
    cycles: int
    # How many memories have a secret, which is no fault of the store either.
    secrets: int = 0
    # What is amiss outside the store, as in a client's settings. The command line fills it in.
    notes: list[str] = field(default_factory=list)
