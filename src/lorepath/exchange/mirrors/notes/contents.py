"""A vault's current contents, as nodes and links for the mirror."""

from collections import Counter
from dataclasses import dataclass, field, replace

from lorepath import limits
from lorepath.base import times
from lorepath.domain.memory import NOT_MIRRORED, MemoryRecord, Mirror, NoteFile, NoteLink
from lorepath.domain.vocabulary import NOTE
from lorepath.exchange.mirrors.notes.known import Known
from lorepath.exchange.mirrors.notes.notes import Note
from lorepath.exchange.mirrors.notes.resolving import Unwritten
from lorepath.exchange.mirrors.updating import Link
from lorepath.model import Node


@dataclass
class Vault:
    """The `Contents` of a folder of notes, built by `scanning.scan`."""

    root: str
    project: str | None
    # The stored notes and placeholders, by id.
    known: dict[str, Known]
    # The notes that were read, by path. The others have not changed.
    read: dict[str, Note]
    # Every note's path by id, and every note's links by path.
    paths: dict[str, str]
    note_links: dict[str, tuple[NoteLink, ...]]
    placeholders: dict[str, Unwritten]
    # Maps a stored placeholder's id to the id of the note that has its name.
    heirs: dict[str, str]
    now: int = field(default_factory=times.now)

    def __post_init__(self) -> None:
        self.ids = self.paths.keys() | self.placeholders.keys()
        read_ids = [id for id, path in self.paths.items() if path in self.read]
        self.dirty = sorted(read_ids, key=self.paths.__getitem__)
        self.dirty += [id for id in self.placeholders if not self._is_stored_placeholder(id)]

    def memory(self, id: str) -> MemoryRecord:
        if id in self.placeholders:
            return self._placeholder(id)
        note = self.read[self.paths[id]]
        links = self.note_links[note.path]
        mirror = Mirror(
            fields=note.fields,
            aliases=note.other_names,
            tag_aliases=_outer_tags(note.tags),
            file=NoteFile(note.path, note.stamp, note.digest, note.file.inode, links),
        )
        return MemoryRecord(
            id=id,
            type=NOTE,
            title=note.title,
            content=note.content,
            created=self.created(id),
            updated=_updated(note, self.known.get(id)),
            tags=note.tags,
            context={"source_path": note.path},
            mirror=mirror,
            origin=self.root,
            project=self.project,
        )

    def links(self, id: str) -> dict[Link, str | None]:
        if id in self.placeholders:
            return {}
        note = self.read[self.paths[id]]
        targets = {(one.target, one.is_markdown): one.id for one in self.note_links[note.path]}
        links: dict[Link, str | None] = {}
        for label, mention in note.mentions:
            if target := targets[mention.target, mention.is_markdown]:
                links.setdefault(_link(target, label), None if label else mention.sentence)
        return links

    def created(self, id: str) -> int:
        known = self.known.get(id)
        note = self.read.get(self.paths.get(id, ""))
        if note and note.written:
            return note.written
        if known and (known.file or note is None):
            return known.created
        return (note.first_seen or note.file.modified) if note else self.now

    def unread_links(self) -> Counter[str]:
        """Count, by type, the links of the unchanged notes that were not read."""
        return Counter(
            link.type
            for path in self.note_links.keys() - self.read.keys()
            for link in {_link(one.id, one.label) for one in self.note_links[path] if one.id}
        )

    def emptied(self) -> list[Node]:
        """Return the notes whose file is gone but that stay as placeholders, being linked to."""
        known = (self.known.get(id) for id in self.placeholders)
        return [Node(one.id, one.title) for one in known if one and not one.is_placeholder]

    def _is_stored_placeholder(self, id: str) -> bool:
        known = self.known.get(id)
        return known is not None and known.is_placeholder and not known.is_gone

    def _placeholder(self, id: str) -> MemoryRecord:
        known = self.known.get(id)
        name, title = self.placeholders[id]
        mirror = NOT_MIRRORED if name == title else Mirror(aliases=(name,))
        if known and known.file:
            # Remember the file, so that only it, not another of the same name, can reclaim the id.
            mirror = mirror._replace(file=replace(known.file, links=()), emptied=True)
        return MemoryRecord(
            id=id,
            type=NOTE,
            title=title,
            content=title,
            created=self.created(id),
            updated=times.now_after(known.updated) if known else self.now,
            context={"placeholder": True},
            mirror=mirror,
            origin=self.root,
            project=self.project,
        )


def _updated(note: Note, known: Known | None) -> int:
    """Return when the note last changed. A new mtime with the same content is not a change."""
    modified = note.file.modified
    if known is None:
        return modified
    file = None if known.is_placeholder else known.file
    if file and (file.path, file.digest) == (note.path, note.digest):
        return known.updated
    return max(modified, known.updated + 1)


def _link(target: str, label: str) -> Link:
    return Link(target, "field", label) if label else Link(target, "reference")


def _outer_tags(tags: tuple[str, ...]) -> tuple[str, ...]:
    """Return the parents of nested tags, so that a filter for `inbox` finds `inbox/to-read`."""
    starts = (tag[: limits.TAG + 1] for tag in tags)
    outer = {tag[:at] for tag in starts for at, char in enumerate(tag) if char == "/" and at}
    return tuple(sorted(outer))
