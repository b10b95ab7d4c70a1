"""A memory as a store holds it. `fields.py` explains the `Field` declarations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Annotated, Any, Literal, NamedTuple, get_args

from lorepath import limits
from lorepath.base import times, validate
from lorepath.base.canonical import file_lines, folder_form, is_absolute, is_unexpanded
from lorepath.base.text import storable
from lorepath.domain import fields, hashes, vocabulary
from lorepath.domain.fields import Field, no_line

DEFAULT_IMPORTANCE = 0.5
# In place of a project's name: none.
GLOBAL = "global"
# The fields that are free text, in reading order.
TextField = Literal["title", "summary", "content"]
TEXT_FIELDS: tuple[TextField, ...] = get_args(TextField)

# An earlier text in parts: pieces of its own, and the bounds of stretches of the next text.
Delta = list[str | tuple[int, int]]


class RevisionRecord(NamedTuple):
    """An earlier version of a memory."""

    number: int
    updated: int
    author: str | None
    # The values of the `FIELDS` that differ from the next version's. The content is a `Delta`.
    fields: dict[str, Any]


class NoteLink(NamedTuple):
    """A link as a note's file has it, and the id that it led to, if any."""

    target: str
    is_markdown: bool
    label: str
    id: str | None


@dataclass(frozen=True)
class NoteFile:
    """A note's file at its last import, by which the next one tells what has changed or moved."""

    path: str
    # Its size and times, and how it was read. Format 2 has None for a file that was too fresh.
    stamp: str | None
    digest: str
    inode: int
    links: tuple[NoteLink, ...]


class Mirror(NamedTuple):
    """What a mirrored node has beyond a memory's own fields. See also `ownership.py`."""

    # The values of each Tana field, or of each property of a note.
    fields: Mapping[str, list[str]] = MappingProxyType({})
    # A note's other names.
    aliases: tuple[str, ...] = ()
    # Other names that a filter finds its tags by: their ids, and the tags that they extend.
    tag_aliases: tuple[str, ...] = ()
    # The ids of a Tana node's children in their order, if it has several.
    children: tuple[str, ...] = ()
    # A note's file. A placeholder, which is linked to but not written, keeps the last that it had.
    file: NoteFile | None = None
    # Whether it is a note that has lost that file, and become a placeholder.
    emptied: bool = False
    # The roots of the workspaces that have the node, besides its origin.
    sharers: tuple[str, ...] = ()
    gone: bool = False
    restored_by_user: bool = False


NOT_MIRRORED = Mirror()


@dataclass(frozen=True)
class Contribution:
    """What the survivor of a merge gained from one memory, so that a restore can take it out."""

    # Whether any of its text was appended to the content, and the names of those fields.
    text: bool = False
    texts: tuple[TextField, ...] = ()
    tags: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    # The survivor's values before the merge, of the fields that it changed by their `merge` rule.
    before: dict[str, Any] = field(default_factory=dict)
    # Only from format 2, whose links have no `copy_of`: the ids of the survivor's copies.
    links: tuple[str, ...] = ()


@dataclass
class Anchors:
    """What a memory pointed at in its project's code. Paths are from the top of the checkout."""

    commit: str | None = None
    files: tuple[str, ...] = ()
    # For each name that was in the memory's own files: those that had it.
    names: dict[str, list[str]] = field(default_factory=dict)
    # For each name of a memory that has no file: a few that had it, to look in first.
    loose_names: dict[str, list[str]] = field(default_factory=dict)

    @property
    def points_at_code(self) -> bool:
        return bool(self.files or self.loose_names)

    def still_in(self, memory: "MemoryRecord") -> "Anchors":
        """Those that the memory still mentions. It may have been edited far from its checkout."""
        text = "\n".join([memory.title, memory.summary or "", memory.content, *memory.files])
        files = tuple(path for path in self.files if path.rpartition("/")[2] in text)
        names = {name: [one for one in paths if one in files] for name, paths in self.names.items()}
        return Anchors(
            commit=self.commit,
            files=files,
            names={name: paths for name, paths in names.items() if paths and name in text},
            loose_names={name: paths for name, paths in self.loose_names.items() if name in text},
        )

    @staticmethod
    def joined(*several: "Anchors | None") -> "Anchors | None":
        """All of several memories' anchors. The first one's come first."""
        given = [one for one in reversed(several) if one]
        if not given:
            return None
        return Anchors(
            commit=given[-1].commit,
            files=tuple(dict.fromkeys(path for one in reversed(given) for path in one.files)),
            names={name: paths for one in given for name, paths in one.names.items()},
            loose_names={name: paths for one in given for name, paths in one.loose_names.items()},
        )


@dataclass(frozen=True)
class Conflict:
    """What reconciling two stores' versions could not settle."""

    # The memory's `updated` then. Any edit or confirmation moves that on, which ends the conflict.
    at: int
    reason: str


@dataclass(frozen=True)
class Sharing:
    """What this store knows of a memory's syncs. None of it goes to the branch."""

    # The `version_time` from which its revisions travel. None if it was never sent or received.
    since: int | None = None
    # What the branch has in its place, and whether that is because this store withdrew it.
    marker: str | None = None
    is_own_marker: bool = False
    # The `version_time` at which the user let it go, and the merged memories that don't hold it up.
    confirmed: int = 0
    cleared: tuple[str, ...] = ()
    # Whether it has kept some text of a memory that is not shared, after their merge was undone.
    has_unshared_text: bool = False


@dataclass(slots=True, kw_only=True)
class MemoryRecord:
    """A memory, whole. Times are microseconds since 1970, in UTC."""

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
    # The project that it was given. With none, a path in its context stands in for it.
    project: Annotated[
        str | None, Field(load=storable, show=lambda memory: memory.stated_project)
    ] = None
    # True if `project` is only the repository in which the path in its context lay.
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

    # Another program's properties, which an import keeps so that nothing is lost.
    extra: dict[str, Any] = field(default_factory=dict)
    # The Tana workspace, folder of notes or repository that the memory is mirrored from.
    origin: str | None = None
    mirror: Mirror = NOT_MIRRORED
    # The id of the survivor, if a merge is what last deleted it.
    merged_into: str | None = None
    # What each memory that was merged into it contributed, by id, in the order of the merges.
    took_in: dict[str, Contribution] | None = None
    # When it was deleted, if it is.
    deleted: int | None = None
    # When it was last restored, so that an import does not repeat the deletion.
    restored: int | None = None
    # None if it was written without its checkout at hand.
    anchors: Anchors | None = None
    conflict: Conflict | None = None
    sharing: Sharing | None = None
    # When this version was made, if `updated` has moved on since without a new revision.
    revised: int | None = None
    # When a text was last erased from it and its revisions.
    redacted: int | None = None
    # The number of this version, and who wrote it if that is known.
    revision: int = 1
    author: str | None = None
    # The earlier versions to write with it, to a store or an export. Reads leave this empty.
    earlier: Sequence[RevisionRecord] = field(default=(), compare=False)
    # Filled in by the store when it is read.
    key: int = field(default=0, compare=False)

    @property
    def version_time(self) -> int:
        """When this version was made, by which every store knows it."""
        return self.updated if self.revised is None else self.revised

    @property
    def open_conflict(self) -> str | None:
        return self.conflict.reason if self.conflict and self.conflict.at == self.updated else None

    @property
    def context_path(self) -> str | None:
        """The `project_path` in its context, as a filter by path compares it."""
        if not self.context:
            return None
        path = self.context.get("project_path")
        if not isinstance(path, str) or not path.strip() or is_unexpanded(path):
            return None
        return folder_form(path)

    @property
    def stated_project(self) -> str | None:
        """The project that it was given, or else the path in its context. None if it is global."""
        project = self.project or self.context_path
        return None if project == GLOBAL else project

    @property
    def project_key(self) -> str | None:
        """What a store files the memory under: its `stated_project`, marked if from the context.

        A folder from the context ends in `/`, and stands for whichever repository it is in today. A
        folder that was given as the project stands only for itself.
        """
        project = self.stated_project
        return f"{project}/" if project and not self.project and is_absolute(project) else project

    @property
    def is_unfinished(self) -> bool:
        """Whether its own fields leave it open. A link may still solve or supersede it."""
        return self.status == "open" or (not self.status and self.type in vocabulary.WORK_TYPES)

    @property
    def files(self) -> list[str]:
        """The paths that the memory is about. An imported context may hold anything."""
        listed = self.context.get("files_involved")
        if not isinstance(listed, list):
            listed = [listed]
        return [path for path in listed if isinstance(path, str)]

    @property
    def file_lines(self) -> str | None:
        """The text that a filter by files searches."""
        return file_lines(self.files) if self.context else None

    @property
    def tag_keys(self) -> tuple[str, ...]:
        """The memory's entries in the tag index: its tags, their aliases, and its hidden tags."""
        mirror = self.mirror
        if self.conflict and self.open_conflict:
            return (*self.tags, hashes.CONFLICT_TAG)
        if mirror is NOT_MIRRORED:
            return self.tags
        keys = [*self.tags, *mirror.tag_aliases]
        keys += map(hashes.sharer_tag, mirror.sharers)
        keys += map(hashes.alias_tag, mirror.aliases)
        for label, values in mirror.fields.items():
            keys += [hashes.field_tag(label, value) for value in values]
        return tuple(dict.fromkeys(keys))

    @property
    def first_revision_replaced(self) -> int:
        """Writing this record replaces the stored revisions from this number on."""
        return min((revision.number for revision in self.earlier), default=self.revision)

    @property
    def survivor_id(self) -> str | None:
        """The id of the memory that this one is merged into. None while this one is live."""
        return None if self.deleted is None else self.merged_into

    @property
    def merge_partners(self) -> list[str]:
        """The ids of the memory that this one was merged into, and of those that it took in."""
        return list(filter(None, [self.merged_into, *(self.took_in or ())]))

    @property
    def fingerprint(self) -> int:
        return hashes.fingerprint(self.title, self.content)

    def as_deleted(self, *, merged_into: str | None = None) -> "MemoryRecord":
        """This memory as deleted now, which is after its last restore whatever the clock says."""
        return replace(self, deleted=times.now_after(self.restored or 0), merged_into=merged_into)


# The fields that users edit, and that a revision keeps.
FIELDS: dict[str, Field] = {
    name: annotation.__metadata__[0]
    for name, annotation in MemoryRecord.__annotations__.items()
    if hasattr(annotation, "__metadata__")
}


def checked_fields(**given: object) -> dict[str, Any]:
    """A caller's values for some `FIELDS`, checked and in their stored form. None is left out."""
    checked = {}
    for name, value in given.items():
        check = FIELDS[name].check
        assert check, f"callers don't set {name}"
        if value is not None:
            checked[name] = check(value, name)
    return checked


def loaded_fields(values: Mapping[str, Any]) -> dict[str, Any]:
    """The JSON values of some `FIELDS`, in their stored form."""
    return {
        name: None if value is None else FIELDS[name].load(value) for name, value in values.items()
    }
