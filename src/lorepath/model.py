"""The library's result types. `to_dict` gives the JSON form used by the tools and `--json`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, ClassVar, Generic, Self, TypeVar, dataclass_transform

from lorepath.base.messages import respelled
from lorepath.base.secrets import masked
from lorepath.base.times import to_datetime
from lorepath.domain import visibility
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord, Ref
from lorepath.domain.vocabulary import MENTION, Pointing, hop_kind, pointing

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

# In reply text, the prefix before the reasons why a memory is stale.
STALE = "May be out of date:"

# Types that need no conversion for JSON.
_PLAIN = frozenset({str, int, float, bool, type(None), dict})


def unwatched(stage: str, done: int, total: int | None) -> None:
    """The default `Progress` callback, which does nothing."""


def _omitted_if_none() -> Any:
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
    earlier: list[EarlierLink] | None = _omitted_if_none()
    # Set by `link`: a warning that the new link closed a loop.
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
    """The link that a hop follows. `direction` is `out` along the link and `in` against it."""

    type: str
    direction: str
    label: str | None = _omitted_if_none()
    # On a path: the link's context, or the sentence that contains the reference. An implied link
    # has the same text here as in `label`.
    evidence: str | None = _omitted_if_none()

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
    summary: str | None = _omitted_if_none()
    # A Tana node's nearest ancestors, outermost first.
    trail: list[str] | None = _omitted_if_none()
    # Set by `related`: the distance in hops, and the last hop, which starts at `via`.
    distance: int | None = _omitted_if_none()
    relation: Relation | None = _omitted_if_none()
    strength: float | None = _omitted_if_none()
    via: Node | None = _omitted_if_none()
    # Set by `recall` and `brief`: why the memory was included.
    why: str | None = _omitted_if_none()
    # The memory that supersedes this one.
    superseded_by: Node | None = _omitted_if_none()
    # None for a global memory.
    project: str | None = None
    status: str | None = _omitted_if_none()
    # Set by `order`. `waits_for` lists at most 100; `waits_for_total` is set only if it has more.
    stage: int | None = _omitted_if_none()
    waits_for: list[Node] | None = _omitted_if_none()
    waits_for_total: int | None = _omitted_if_none()
    in_loop: bool | None = _omitted_if_none()
    # Why the memory is stale: the files or names it mentions that the working tree lacks.
    stale: list[str] | None = _omitted_if_none()
    claimed_by: str | None = _omitted_if_none()
    claimed_until: datetime | None = _omitted_if_none()
    # The status in an imported plan that keeps a task from being ready, such as `in progress`.
    plan_status: str | None = _omitted_if_none()
    # Set by `order`, for a memory that has `PART_OF` parts.
    parts_done: int | None = _omitted_if_none()
    parts_total: int | None = _omitted_if_none()
    # Set by `brief`, if someone else wrote this version.
    author: str | None = _omitted_if_none()
    # In a text with headings: that of the passage that matched.
    section: str | None = _omitted_if_none()
    # For a problem or an error that is solved: the first few memories that solve it.
    solved_by: list[Node] | None = _omitted_if_none()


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
    relationships: list[Relationship] | None = _omitted_if_none()
    relationships_total: int | None = _omitted_if_none()
    duplicates: list[Node] | None = _omitted_if_none()
    project: str | None = None
    status: str | None = None
    superseded_by: Node | None = _omitted_if_none()
    note: str | None = _omitted_if_none()
    outline: list[OutlineItem] | None = _omitted_if_none()
    # The revision number, from 1, and that revision's author if known.
    revision: int = 1
    author: str | None = None
    similar: list[Hit] | None = _omitted_if_none()
    # Set by `get`. See `Hit.stale`.
    stale: list[str] | None = _omitted_if_none()
    # Set by an edit that marks the memory done: the work that this unblocks.
    unblocked: list[Node] | None = _omitted_if_none()
    # `private` or `held back`, if a sync does not send this version until it is shared.
    withheld: str | None = _omitted_if_none()
    # Set by `get`: the best few connections that only the texts make.
    implied_links: list[Hop] | None = _omitted_if_none()
    # Set by `get`, if `content` is only the section under this heading.
    section: str | None = _omitted_if_none()
    # Set by `get`. See `Hit.solved_by`.
    solved_by: list[Node] | None = _omitted_if_none()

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


class Glance(Result):
    """The fields needed to draw a memory as a node. The `links` count is capped at 1,000."""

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
    # The size of the strongly connected component that contains the cycle.
    group_size: int
    # For a loop across types: the hop from each node to the next.
    relations: list[Relation] | None = _omitted_if_none()
    # Relationships to end so that the component has no cycle.
    cuts: list[Relationship] | None = _omitted_if_none()


class PaginatedResult(Result, Generic[Item]):
    """One page of a list, with the exact total count."""

    results: list[Item]
    total_count: int
    limit: int
    offset: int
    has_more: bool
    next_offset: int | None
    next_cursor: str | None
    # A remark for the reader, such as that no memory matched all the words.
    note: str | None = _omitted_if_none()

    def __iter__(self) -> Iterator[Item]:
        return iter(self.results)


class Activity(PaginatedResult[Hit]):
    """A page of recent memories, with those that are still unresolved."""

    days: int = 0
    project: str | None = None
    counts_by_type: dict[str, int] = field(default_factory=dict)
    unresolved: list[Node] = field(default_factory=list)
    unresolved_total: int = 0


class NearbyMatches(PaginatedResult[Hit]):
    """A page of matches near a given memory. `searched` counts the memories in range."""

    searched: int = 0


class WorkOrder(PaginatedResult[Hit]):
    """A page of open work, with the first few dependency loops that deadlock some of it."""

    loops: list[Cycle] = field(default_factory=list)
    loops_total: int = 0


class Briefing(Result):
    """Context for starting work. `left_out` counts, per list, the rows that did not fit."""

    project: str | None
    key_memories: list[Hit]
    open_problems: list[Hit]
    ready_tasks: list[Hit]
    recent: list[Hit]
    left_out: dict[str, int]
    note: str | None = _omitted_if_none()
    # Key memories that are stale.
    needs_checking: list[Hit] = field(default_factory=list)
    # Memories with a sync conflict. Each one's `why` describes the conflict.
    conflicts: list[Hit] = field(default_factory=list)
    # The work that someone has claimed.
    in_progress: list[Hit] = field(default_factory=list)


class Claimed(Result):
    """The task that was claimed or released. If `task` is None, `note` says why none is free."""

    task: Hit | None
    claimed_until: datetime | None
    note: str | None = _omitted_if_none()
    # The problems that the task `SOLVES` or `ADDRESSES`.
    solves: list[Hit] | None = _omitted_if_none()


class Project(Result):
    """A project, and how many memories it has."""

    name: str
    memories: int


class Projects(Result):
    """A store's projects, largest first, and the number of memories with no project."""

    projects: list[Project]
    global_memories: int
    current: str | None


class Renamed(Result):
    """A project's old and new name, and how many live memories moved. `new` None is global."""

    old: str
    new: str | None
    memories: int


class Path(Result):
    """`hops` starts with the source, so it has one item more than `distance`."""

    distance: int
    hops: list[Hop]
    cost: float = 0


class SharedField(Result):
    """A field that has the same value on both endpoints of a path."""

    label: str
    value: str


class Shared(Result):
    """The tags and field values that two memories share."""

    tags: list[str] = field(default_factory=list)
    fields: list[SharedField] = field(default_factory=list)


class SearchStats(_CamelResult):
    """The cost of a path search, and whether the depth limit or the budget stopped it."""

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
    # If there is no path and `via` was not given: the paths over stated and implied links together.
    implied_paths: list[Path] | None = _omitted_if_none()
    # Which memories were taken for ambiguous names, and whether the implied search was cut short.
    note: str | None = _omitted_if_none()

    def to_dict(self) -> dict[str, Any]:
        """Return the path tools' JSON form, with their argument names in `suggestion` too."""
        form = super().to_dict()
        if self.suggestion:
            form["suggestion"] = respelled(self.suggestion, PATH_SPELLING)
        return form


class Deleted(Node):
    """A deleted memory. `note` names any memories it superseded that are current again."""

    note: str | None = _omitted_if_none()


class Restored(Result):
    """A restored memory. Links in `refused` would close a cycle, so they are restored as ended."""

    id: str
    title: str
    relationships: int
    refused: list[Relationship]
    note: str | None = _omitted_if_none()


class Merged(Result):
    """The survivor of a merge. The links in `refused` were not copied to it."""

    id: str
    title: str
    merged: list[Node]
    # The number of links copied to the survivor.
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
    """A row of the change feed. An import has no `id`, and a purged memory no `title`."""

    at: datetime
    author: str
    action: str
    id: str | None
    title: str | None
    # For a link, its type and target. For a merge, the other memory.
    detail: str | None = _omitted_if_none()
    # Set by `undo`: why this change was not undone.
    reason: str | None = _omitted_if_none()


class Undone(Result):
    """An author's changes that were undone, newest first, and those `left` in place."""

    changes: list[Change]
    left: list[Change]
    dry_run: bool
    note: str | None = _omitted_if_none()


class DeletedMany(Result):
    """The memories that a bulk delete removed, or that a dry run would remove."""

    memories: list[Node]
    dry_run: bool
    note: str | None = _omitted_if_none()


class Redacted(Result):
    """The memories, and how many links, that a text was erased from."""

    id: str
    title: str
    memories: list[Node]
    relationships: int
    # Files that Lorepath saved automatically, and that may still contain the text.
    copies: list[str] = field(default_factory=list)
    note: str | None = _omitted_if_none()


class Problem(Result):
    """A memory's id, and the problem that a sync reports for it."""

    id: str
    reason: str


class Synced(Result):
    """The result of a sync. `held_back` lists unsent memories, and also skipped files."""

    sent: int
    received: int
    conflicts: list[Problem]
    held_back: list[Problem]
    # Memories purged or redacted locally because another store purged or redacted them.
    erased: list[Problem] = field(default_factory=list)
    # The remote's further push addresses that the push did not reach.
    note: str | None = _omitted_if_none()
    # The new setting, if the call turned the automatic sync on or off. `note` then says more.
    auto: bool | None = _omitted_if_none()


class ImportReport(Result):
    """The result of an import. `memories` and `relationships` count the rows in the source."""

    format: str
    memories: int = 0
    relationships: int = 0
    relationships_by_type: dict[str, int] = field(default_factory=dict)
    memories_added: int = 0
    memories_updated: int = 0
    memories_removed: int = 0
    relationships_added: int = 0
    relationships_ended: int = 0
    # The number of skipped rows, by reason.
    left_out: dict[str, int] = field(default_factory=dict)
    # Nodes that are gone from their source, but stay because the user linked to them.
    kept: list[Node] = field(default_factory=list)
    cycles: list[Cycle] = field(default_factory=list)
    cycles_total: int = 0
    notes: list[str] = field(default_factory=list)
    relationships_updated: int = 0
    # The first few memories of each kind. Empty on a mirror's first import.
    added: list[Node] = field(default_factory=list)
    changed: list[Node] = field(default_factory=list)
    removed: list[Node] = field(default_factory=list)
    # The app that wrote a folder of notes, if recognized.
    dialect: str | None = _omitted_if_none()


class InitReport(Result):
    """The documents that `init` found on the default branch. `imported` has the store's changes."""

    project: str
    branch: str
    # The number of decision records. Accepted ones that are not superseded are key memories.
    decisions: int
    accepted: int
    superseded: int
    notes: int
    imported: ImportReport


class ExportReport(Result):
    """The result of an export: its destination, counts and warnings."""

    path: str
    format: str
    memories: int = 0
    relationships: int = 0
    # What had to be altered or left out to fit the format.
    changes: list[str] = field(default_factory=list)
    # What happened to the notes that an earlier export left in the same folder.
    notes: list[str] = field(default_factory=list)
    warning: str | None = _omitted_if_none()
    # The number of exported memories that contain a secret. None if there are none.
    secrets: int | None = _omitted_if_none()


class MigrationReport(Result):
    """The result of a migration. The counts include deleted memories and ended relationships."""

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
    """A store's location and size. `version` is the database engine's version."""

    target: str
    backend: str
    version: str
    memories: int
    relationships: int
    ended_relationships: int
    deleted_memories: int
    size_bytes: int | None
    # Interrupted imports and migrations on a server back end. Running them again completes them.
    unfinished: list[str]
    notes: list[str]
    # The current project's memories whose changes a sync does not send.
    held_back: list[Problem] = field(default_factory=list)
    # Whether the hooks sync the current project.
    auto_sync: bool = False


class Checkup(Result):
    """The result of `doctor`. Cycles are counted but are not `problems`: imports keep them."""

    ok: bool
    problems: list[str]
    repaired: list[str]
    memories_checked: int
    cycles: int
    # The number of memories that contain a secret. These are not `problems` either.
    secrets: int = 0
    # Warnings from outside the store, such as about a client's config. Set by the CLI.
    notes: list[str] = field(default_factory=list)
