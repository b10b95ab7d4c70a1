"""The memory record and its parts. `fields.py` explains the `Field` declarations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Annotated, Any, Literal, NamedTuple, get_args

from lorepath import limits
from lorepath.base import times, validate
from lorepath.base.canonical import file_lines, folder_form, is_absolute, is_unexpanded
from lorepath.base.text import storable
from lorepath.domain import fields, hashes, vocabulary
from lorepath.domain.anchors import Anchors
from lorepath.domain.fields import Field, no_line
from lorepath.domain.visibility import Visibility

DEFAULT_IMPORTANCE = 0.5
# The project name that means "no project".
GLOBAL = "global"
# Keys of a memory's context: the files that it is about, and the folders of the writer's machine.
FILES = "files_involved"
LOCAL_FOLDERS = ("project_path", "working_directory")
# The kinds of tombstone: a file with no text, left where a memory was removed from a sync branch.
PURGED, WITHDRAWN = "purged", "withdrawn"
# The fields that are free text, in reading order.
TextField = Literal["title", "summary", "content"]
TEXT_FIELDS: tuple[TextField, ...] = get_args(TextField)

# An earlier text as a diff: literal strings, and (start, end) ranges to copy from the next version.
Delta = list[str | tuple[int, int]]


class RevisionRecord(NamedTuple):
    """An earlier version of a memory."""

    number: int
    updated: int
    author: str | None
    # The values of the `FIELDS` that differ from the next version's. The content is a `Delta`.
    fields: dict[str, Any]
    # The version's id and its parents' ids. See `history/versions.py`.
    version: str = ""
    parents: tuple[str, ...] = ()


# The start and the end of a part of a text.
Span = tuple[int, int]


class Redaction(NamedTuple):
    """Records where text was erased from one field of one version. It never holds the text."""

    version: str
    field: str
    # Both are measured in the text as it was before any redaction. Spans may overlap.
    length: int
    spans: tuple[Span, ...]


Redactions = tuple[Redaction, ...]


def implied_version(time: int) -> str:
    """Return the id of a first version, or of one that was stored without an id."""
    return f"t{time}"


class NoteLink(NamedTuple):
    """A link as written in a note's file, and the id that it resolved to, if any."""

    target: str
    is_markdown: bool
    label: str
    id: str | None


@dataclass(frozen=True)
class NoteFile:
    """A note's file as last imported, which the next import uses to detect edits and moves."""

    path: str
    # The file's size and times, and how it was parsed. Format 2 has None for a just-modified file.
    stamp: str | None
    digest: str
    inode: int
    links: tuple[NoteLink, ...]


class Mirror(NamedTuple):
    """The extra fields of a memory that is mirrored from a source. See also `ownership.py`."""

    # The values of each Tana field, or of each property of a note.
    fields: Mapping[str, list[str]] = MappingProxyType({})
    # A note's other names.
    aliases: tuple[str, ...] = ()
    # Extra names that a tag filter matches: its tags' ids, and the tags that they extend.
    tag_aliases: tuple[str, ...] = ()
    # The ids of a Tana node's children in their order, if it has several.
    children: tuple[str, ...] = ()
    # A note's file. A placeholder (a note that is linked to but has no file) keeps its last one.
    file: NoteFile | None = None
    # Whether the note's file was removed, which made the note a placeholder.
    emptied: bool = False
    # The root ids of the Tana workspaces that have the node, besides its origin.
    sharers: tuple[str, ...] = ()
    gone: bool = False
    restored_by_user: bool = False


NOT_MIRRORED = Mirror()


@dataclass(frozen=True)
class Contribution:
    """What one memory added to the survivor of a merge, so that a restore can remove it again."""

    # Whether any of the memory's text was appended to the survivor's content, and from which
    # fields.
    text: bool = False
    texts: tuple[TextField, ...] = ()
    tags: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    # The survivor's previous values of the fields that a `Field.merge` rule changed.
    before: dict[str, Any] = field(default_factory=dict)
    # The merged memory's `deleted` time, and the id of its version that the survivor has taken in.
    at: int = 0
    version: str = ""
    # How many times a concurrent edit, or a change in its plan, has been taken in since the merge.
    updates: int = 0
    # Format 2 listed the copied links here. `upgrade/old_data.py` converts and clears this.
    links: tuple[str, ...] = ()


@dataclass(frozen=True, order=True)
class Conflict:
    """A conflict between two stores' changes to a memory that was not resolved automatically."""

    # Every store derives the same id for the same conflict.
    id: str
    # An edit or a confirmation settles it. It is kept, so that other stores learn of that.
    is_settled: bool
    reason: str


@dataclass(frozen=True)
class Sharing:
    """A memory's local sync state. It is never written to the sync branch."""

    # Revisions from this `version_time` on are synced. None if it was never sent or received.
    since: int | None = None
    # The kind of tombstone that the branch has for it, and whether this store wrote that tombstone.
    marker: str | None = None
    is_own_marker: bool = False
    # If another store withdrew it: the id of the last version that the branch had, if known.
    last_shared: str = ""
    # Format 3's record of approvals. `upgrade/old_sharing.py` converts and clears these.
    confirmed: int = 0
    cleared: tuple[str, ...] = ()
    has_unshared_text: bool = False


@dataclass(slots=True, kw_only=True)
class MemoryRecord:
    """A complete memory. Times are microseconds since 1970, in UTC."""

    id: str
    created: int
    updated: int

    title: Annotated[str, Field(fields.required_text(limits.TITLE), storable)]
    type: Annotated[str, Field(fields.check_type, vocabulary.memory_type)]
    content: Annotated[str, Field(fields.required_text(limits.CONTENT), storable, show=no_line)]
    summary: Annotated[str | None, Field(fields.optional_text(limits.SUMMARY), storable)] = None
    tags: Annotated[
        tuple[str, ...],
        Field(validate.tags, fields.load_tags, show=lambda memory: ", ".join(memory.tags)),
    ] = ()
    importance: Annotated[
        float,
        Field(
            validate.fraction,
            lambda value: validate.fraction(value, "importance"),
            merge=lambda survivor, other: max(survivor.importance, other.importance),
        ),
    ] = DEFAULT_IMPORTANCE
    # The assigned project. If None, the `project_path` in its context is used instead.
    project: Annotated[
        str | None, Field(load=storable, show=lambda memory: memory.stated_project)
    ] = None
    # True if `project` was inferred: it is the repository that contained the context's path.
    project_inferred: Annotated[bool, Field(show=no_line)] = False
    # `open` or `done`.
    status: Annotated[
        str | None, Field(fields.check_status, fields.check_status, merge=fields.merged_status)
    ] = None
    context: Annotated[
        dict[str, Any],
        Field(
            validate.context, fields.strict_json, show=lambda memory: fields.as_json(memory.context)
        ),
    ] = field(default_factory=dict)
    # Whether a sync may publish this version. See `visibility.py`.
    visibility: Annotated[Visibility | None, Field()] = None

    # Another program's properties, which an import keeps so that nothing is lost.
    extra: dict[str, Any] = field(default_factory=dict)
    # The Tana workspace, folder of notes or repository that the memory is mirrored from.
    origin: str | None = None
    mirror: Mirror = NOT_MIRRORED
    # The id of the memory that it was merged into, if its last deletion was by a merge.
    merged_into: str | None = None
    # What each memory that was merged into it contributed, by id, in the order of the merges.
    took_in: dict[str, Contribution] | None = None
    # The ids of the memories that it was once merged with. Their revisions may share its text.
    former_partners: tuple[str, ...] = ()
    # When it was deleted. None if it is live.
    deleted: int | None = None
    # When it was last restored, so that an import does not repeat the deletion.
    restored: int | None = None
    # None if the project's checkout was not available locally when it was written.
    anchors: Anchors | None = None
    conflicts: tuple[Conflict, ...] = ()
    sharing: Sharing | None = None
    # When this version was created, if `updated` has since changed without a new revision.
    revised: int | None = None
    # When text was last redacted from it and its revisions.
    redacted: int | None = None
    redactions: Redactions = ()
    # This version's id and its parents' ids. Both are empty for a first version.
    version: str = ""
    parents: tuple[str, ...] = ()
    # The number of this version, and who wrote it if that is known.
    revision: int = 1
    author: str | None = None
    # The earlier versions to write with it, to a store or an export. Reads leave this empty.
    earlier: Sequence[RevisionRecord] = field(default=(), compare=False)
    # Filled in by the store when it is read.
    key: int = field(default=0, compare=False)

    @property
    def anchored_text(self) -> str:
        """All that may mention a file or a name in the code."""
        return "\n".join([self.title, self.summary or "", self.content, *self.files])

    @property
    def version_time(self) -> int:
        """When this version was created."""
        return self.updated if self.revised is None else self.revised

    @property
    def version_id(self) -> str:
        return self.version or implied_version(self.version_time)

    @property
    def fate(self) -> tuple[int, bool, str]:
        """Its last deletion, merge or restore. Of two stores' values, the greater wins."""
        time = max(self.deleted or 0, self.restored or 0)
        return time, self.deleted is None, self.survivor_id or ""

    @property
    def open_conflict(self) -> str | None:
        reasons = (conflict.reason for conflict in self.conflicts if not conflict.is_settled)
        return " ".join(dict.fromkeys(reasons)) or None

    @property
    def context_path(self) -> str | None:
        """The `project_path` in the context, normalized for the path filter. None if unusable."""
        if not self.context:
            return None
        path = self.context.get("project_path")
        if not isinstance(path, str) or not path.strip() or is_unexpanded(path):
            return None
        return folder_form(path)

    @property
    def stated_project(self) -> str | None:
        """The assigned project, or else the path in the context. None for a global memory."""
        project = self.project or self.context_path
        return None if project == GLOBAL else project

    @property
    def project_key(self) -> str | None:
        """The project under which a store indexes the memory: `stated_project`, maybe with a `/`.

        A folder from the context gets a trailing `/`, and means whichever repository contains it at
        present. A folder that was assigned as the project means only that folder.
        """
        project = self.stated_project
        return f"{project}/" if project and not self.project and is_absolute(project) else project

    @property
    def is_unfinished(self) -> bool:
        """Whether its status and type make it open work. A link may still solve or supersede it."""
        return self.status == "open" or (not self.status and self.type in vocabulary.WORK_TYPES)

    @property
    def plan_status(self) -> str | None:
        """The status in an imported plan that keeps this work from being ready, if any."""
        status = self.context.get(vocabulary.PLAN_STATUS)
        applies = vocabulary.NOT_READY in self.tags and self.is_unfinished
        return status if applies and isinstance(status, str) else None

    @property
    def holds(self) -> dict[str, Any]:
        """Its tags that keep work from being ready, each with its value in the context."""
        pairs = vocabulary.HOLDS.items()
        return {t: self.context[key] for t, key in pairs if t in self.tags and key in self.context}

    @property
    def files(self) -> list[str]:
        """The paths that the memory is about. An imported context may hold anything."""
        listed = self.context.get(FILES)
        if not isinstance(listed, list):
            listed = [listed]
        return [path for path in listed if isinstance(path, str)]

    @property
    def file_lines(self) -> str | None:
        """The text that a filter by files searches."""
        return file_lines(self.files) if self.context else None

    @property
    def folder(self) -> str | None:
        """The folder of a note's file within its source: "" at the top, and None with no file."""
        file = self.mirror.file
        return file.path.rpartition("/")[0] if file and not self.mirror.emptied else None

    @property
    def tag_keys(self) -> tuple[str, ...]:
        """The memory's entries in the tag index: its tags, their aliases, and its hidden tags."""
        mirror = self.mirror
        if self.conflicts and self.open_conflict:
            return (*self.tags, hashes.CONFLICT_TAG)
        if mirror is NOT_MIRRORED:
            return self.tags
        keys = [*self.tags, *mirror.tag_aliases]
        keys += map(hashes.sharer_tag, mirror.sharers)
        keys += map(hashes.alias_tag, mirror.aliases)
        if (folder := self.folder) is not None:
            keys += hashes.folder_tags((self.origin or "").partition(":")[2], folder)
        for label, values in mirror.fields.items():
            keys += [hashes.field_tag(label, value) for value in values]
        return tuple(dict.fromkeys(keys))

    @property
    def first_revision_replaced(self) -> int:
        """The lowest stored revision number that writing this record replaces."""
        return min((revision.number for revision in self.earlier), default=self.revision)

    @property
    def survivor_id(self) -> str | None:
        """The id of the memory that this one is merged into. None while this one is live."""
        return None if self.deleted is None else self.merged_into

    @property
    def merge_partners(self) -> list[str]:
        """The ids of the memories that it is or was merged into, or that it has taken in."""
        return list(filter(None, [self.merged_into, *(self.took_in or ()), *self.former_partners]))

    @property
    def fingerprint(self) -> int:
        return hashes.fingerprint(self.title, self.content)

    def as_deleted(self, *, merged_into: str | None = None) -> "MemoryRecord":
        """Return a copy marked as deleted, at a time after its last restore despite clock skew."""
        return replace(self, deleted=times.now_after(self.restored or 0), merged_into=merged_into)

    def with_holds(self, holds: Mapping[str, Any]) -> "MemoryRecord":
        """Return a copy with these `holds` set, or for a value of None removed."""
        tags, context = dict.fromkeys(self.tags), dict(self.context)
        for tag, value in holds.items():
            if value is None:
                tags.pop(tag, None)
                context.pop(vocabulary.HOLDS[tag], None)
            else:
                tags[tag], context[vocabulary.HOLDS[tag]] = None, value
        return replace(self, tags=tuple(tags), context=context)

    def with_former_partners(self, *ids: str | None) -> "MemoryRecord":
        partners = {*self.former_partners, *filter(None, ids)}
        return replace(self, former_partners=tuple(sorted(partners)))

    def with_conflicts(self, *conflicts: Conflict) -> "MemoryRecord":
        """Return a copy with these conflicts too. One that either side has settled is settled."""
        by_id = {one.id: one for one in sorted([*self.conflicts, *conflicts])}
        return replace(self, conflicts=tuple(by_id.values()))

    def in_conflict(self, id: str, reason: str) -> "MemoryRecord":
        return self.with_conflicts(Conflict(id, False, reason))


# The fields that users edit, and that a revision keeps.
FIELDS: dict[str, Field] = {
    name: annotation.__metadata__[0]
    for name, annotation in MemoryRecord.__annotations__.items()
    if hasattr(annotation, "__metadata__")
}


def checked_fields(**given: object) -> dict[str, Any]:
    """Validate a caller's values for `FIELDS`, and return their stored forms. Skips None."""
    checked = {}
    for name, value in given.items():
        check = FIELDS[name].check
        assert check, f"callers don't set {name}"
        if value is not None:
            checked[name] = check(value, name)
    return checked


def loaded_fields(values: Mapping[str, Any]) -> dict[str, Any]:
    """Convert the JSON values of some `FIELDS` to their stored forms."""
    return {
        name: None if value is None else FIELDS[name].load(value) for name, value in values.items()
    }
