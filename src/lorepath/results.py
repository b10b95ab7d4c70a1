"""What the library's other calls return: paths, plans, edits and reports. See also `model.py`."""

from dataclasses import field
from datetime import datetime
from typing import Any

from lorepath.base.messages import respelled
from lorepath.model import (
    PATH_SPELLING,
    Hit,
    Hop,
    Node,
    PaginatedResult,
    Relation,
    Relationship,
    Result,
    omitted_if_none,
)


class _CamelResult(Result):
    """A result whose JSON keys are as in the path tools: camel case, with `from` and `to`."""

    def to_dict(self) -> dict[str, Any]:
        return {self._json_name(name): value for name, value in super().to_dict().items()}

    @staticmethod
    def _json_name(name: str) -> str:
        if name in PATH_SPELLING:
            return PATH_SPELLING[name]
        first, *others = name.split("_")
        return first + "".join(word.title() for word in others)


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
    relations: list[Relation] | None = omitted_if_none()
    # Relationships to end so that the component has no cycle.
    cuts: list[Relationship] | None = omitted_if_none()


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
    note: str | None = omitted_if_none()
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
    note: str | None = omitted_if_none()
    # The problems that the task `SOLVES` or `ADDRESSES`.
    solves: list[Hit] | None = omitted_if_none()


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
    reason: str | None = omitted_if_none()
    suggestion: str | None = omitted_if_none()
    suggested_max_depth: int | None = omitted_if_none()
    shared: Shared = field(default_factory=Shared)
    # If there is no path and `via` was not given: the paths over stated and implied links together.
    implied_paths: list[Path] | None = omitted_if_none()
    # Which memories were taken for ambiguous names, and whether the implied search was cut short.
    note: str | None = omitted_if_none()

    def to_dict(self) -> dict[str, Any]:
        """Return the path tools' JSON form, with their argument names in `suggestion` too."""
        form = super().to_dict()
        if self.suggestion:
            form["suggestion"] = respelled(self.suggestion, PATH_SPELLING)
        return form


class Deleted(Node):
    """A deleted memory. `note` names any memories it superseded that are current again."""

    note: str | None = omitted_if_none()


class Restored(Result):
    """A restored memory. Links in `refused` would close a cycle, so they are restored as ended."""

    id: str
    title: str
    relationships: int
    refused: list[Relationship]
    note: str | None = omitted_if_none()


class Merged(Result):
    """The survivor of a merge. The links in `refused` were not copied to it."""

    id: str
    title: str
    merged: list[Node]
    # The number of links copied to the survivor.
    relationships: int
    refused: list[Relationship]
    note: str | None = omitted_if_none()


class Duplicates(Result):
    """Memories that are likely copies of each other: the first 20 of `size`, oldest first."""

    memories: list[Hit]
    size: int


class Revision(Result):
    """A version of a memory, and how it differs from the one that it was made from."""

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
    detail: str | None = omitted_if_none()
    # Set by `undo`: why this change was not undone.
    reason: str | None = omitted_if_none()


class Undone(Result):
    """An author's changes that were undone, newest first, and those `left` in place."""

    changes: list[Change]
    left: list[Change]
    dry_run: bool
    note: str | None = omitted_if_none()


class DeletedMany(Result):
    """The memories that a bulk delete removed, or that a dry run would remove."""

    memories: list[Node]
    dry_run: bool
    note: str | None = omitted_if_none()


class Redacted(Result):
    """The memories, and how many links, that a text was erased from."""

    id: str
    title: str
    memories: list[Node]
    relationships: int
    # Files that Lorepath saved automatically, and that may still contain the text.
    copies: list[str] = field(default_factory=list)
    note: str | None = omitted_if_none()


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
    note: str | None = omitted_if_none()
    # The new setting, if the call turned the automatic sync on or off. `note` then says more.
    auto: bool | None = omitted_if_none()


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
    dialect: str | None = omitted_if_none()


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
    warning: str | None = omitted_if_none()
    # The number of exported memories that contain a secret. None if there are none.
    secrets: int | None = omitted_if_none()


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


class Entry(Result):
    """A memory in an overview. `links` counts the memories that it is linked with."""

    id: str
    title: str
    links: int


class Theme(Result):
    """A group of densely linked memories. `number` is its place among the themes, from 1."""

    number: int
    name: str
    size: int
    central: list[Entry]
    # The ids of all its memories, the most linked first. Only the list of themes has them.
    members: list[str] | None = omitted_if_none()


class Bridge(Result):
    """A memory that joins two themes: its own, and then the other."""

    id: str
    title: str
    themes: list[str]
    theme_numbers: list[int]


class Join(Result):
    """An edge of the map: how many links two themes have between them, and their best bridge."""

    theme_numbers: list[int]
    links: int
    bridge: Entry


class MissingLink(_CamelResult):
    """Two memories with no stated link. `kind` is `mention`, `overlap` or `neighbours`."""

    source: Entry
    target: Entry
    kind: str
    evidence: str


OVERVIEW_LISTS = ("themes", "hubs", "bridges", "orphans", "unwritten", "missing_links")


class Overview(Result):
    """The first few rows of each list. `totals` has each list's length, by the field's name."""

    memories: int
    relationships: int
    themes: list[Theme]
    hubs: list[Entry]
    bridges: list[Bridge]
    orphans: list[Entry]
    unwritten: list[Entry]
    missing_links: list[MissingLink]
    totals: dict[str, int]
    # The edges of the map, whose nodes are `themes`.
    joins: list[Join]
    note: str | None = omitted_if_none()
