"""What a vault holds now. Only the notes that have changed, or whose links have, are read."""

from collections import Counter
from itertools import count
from pathlib import Path

import msgspec

from lorepath.base.text import caseless
from lorepath.base.times import now, now_after
from lorepath.domain.records import ALIASES, FIELDS, FILE, TAG_ALIASES, MemoryRecord, stable_id
from lorepath.domain.vocabulary import NOTE
from lorepath.mirrors.contents import Link
from lorepath.mirrors.notes import known as knowledge
from lorepath.mirrors.notes import notes
from lorepath.mirrors.notes.known import FileState, Known, Resolved
from lorepath.mirrors.notes.listing import Listing, origin_of
from lorepath.mirrors.notes.notes import Note, name_of
from lorepath.mirrors.notes.resolving import Resolver
from lorepath.model import Node, Progress
from lorepath.stores.protocol import Store

_NOTES_PER_REPORT = 100


class Vault:
    def __init__(
        self, store: Store, folder: Path, listing: Listing, progress: Progress, *, read_all: bool
    ) -> None:
        self.root = origin_of(folder)
        # What is wrong with a file, by its path.
        self.troubles = {path: f"can't be read ({why})" for path, why in listing.unreadable.items()}
        self._listing = listing
        self._now = now()
        self._known = {one.id: one for one in knowledge.load(store, folder, listing.notes)}
        self._read: dict[str, Note] = {}

        stored = {
            one.file.path: one for one in self._known.values() if one.file and not one.is_gone
        }
        changed = [
            path
            for path, file in sorted(listing.notes.items())
            if read_all or path not in stored or _state(stored[path]).stamp != file.stamp
        ]
        for done, path in enumerate(changed):
            if done % _NOTES_PER_REPORT == 0:
                progress("Reading notes", done, len(changed))
            self._read_note(path)
        # A note that can't be read stays as it is.
        self._unread = {
            path: one
            for path, one in stored.items()
            if path not in self._read and (path in listing.notes or listing.may_hide(path))
        }
        self._id_of = {path: one.id for path, one in self._unread.items()}
        self._identify(store)

        aliases = {path: one.aliases for path, one in self._unread.items()}
        aliases |= {path: note.aliases for path, note in self._read.items()}
        self._resolver = Resolver(aliases, listing.attachments)
        self._free = self._free_for_placeholders()
        # The title of each placeholder by its id, and its id by its caseless title.
        self._placeholders: dict[str, str] = {}
        self._placeholder_ids: dict[str, str] = {}
        self._links = {path: self._links_of(path) for path in sorted(self._id_of)}
        self._path_of = {id: path for path, id in self._id_of.items()}

        self.ids = self._path_of.keys() | self._placeholders.keys()
        self.dirty = [self._id_of[path] for path in sorted(self._read)]
        self.dirty += [id for id in self._placeholders if not self._is_stored_placeholder(id)]
        # Whether every file's stamp can be relied on.
        self.is_settled = all(note.stamp for note in self._read.values())

    def memory(self, id: str) -> MemoryRecord:
        if id in self._placeholders:
            return self._placeholder(id)
        note = self._read[self._path_of[id]]
        known = self._known.get(id)
        updated = max(note.file.modified, note.created)
        if (
            known
            and known.file
            and (known.file.path, known.file.digest) == (note.path, note.digest)
        ):
            updated = known.updated
        elif known:
            updated = max(updated, known.updated + 1)
        state = FileState(
            note.path, note.stamp, note.digest, note.file.inode, self._links[note.path]
        )
        extra = {
            FILE: msgspec.json.decode(msgspec.json.encode(state)),
            FIELDS: note.fields,
            ALIASES: note.aliases,
            TAG_ALIASES: _outer_tags(note.tags),
        }
        return MemoryRecord(
            id=id,
            type=NOTE,
            title=name_of(note.path),
            content=note.content,
            created=self.created(id),
            updated=updated,
            tags=note.tags,
            context={"source_path": note.path},
            extra={name: value for name, value in extra.items() if value},
            origin=self.root,
        )

    def links(self, id: str) -> dict[Link, str | None]:
        if id in self._placeholders:
            return {}
        note = self._read[self._path_of[id]]
        targets = {(one.target, one.is_markdown): one.id for one in self._links[note.path]}
        links: dict[Link, str | None] = {}
        for label, mention in note.mentions:
            if target := targets[mention.target, mention.is_markdown]:
                links.setdefault(_link(target, label), None if label else mention.sentence)
        return links

    def created(self, id: str) -> int:
        known = self._known.get(id)
        note = self._read.get(self._path_of.get(id, ""))
        if known and (known.file or note is None):
            return known.created
        return note.created if note else self._now

    def settled_links(self) -> Counter[str]:
        """How many links of each type the notes have that were not read."""
        return Counter(
            link.type
            for path in self._unread.keys() - self._read.keys()
            for link in {_link(one.id, one.label) for one in self._links[path] if one.id}
        )

    def emptied(self) -> list[Node]:
        """The notes whose file is gone, and which stay as placeholders, as others link to them."""
        known = (self._known.get(id) for id in self._placeholders)
        return [Node(one.id, one.title) for one in known if one and one.file]

    def _read_note(self, path: str) -> None:
        try:
            note = self._read[path] = notes.read(path, self._listing.notes[path])
        except UnicodeDecodeError:
            self.troubles[path] = "is not UTF-8 text, and was left out. Save it as UTF-8"
        except OSError as error:
            self.troubles[path] = f"can't be read ({error.strerror})"
        else:
            if note.trouble:
                self.troubles[path] = f"has broken front matter ({note.trouble}), read as text"

    def _identify(self, store: Store) -> None:
        claimed = set(self._id_of.values())
        unclaimed = [one for one in self._known.values() if one.id not in claimed]
        found = knowledge.identify(store, list(self._read.values()), unclaimed)
        for path in self._read:
            self._id_of[path] = found[path].id if path in found else self._new_id("note", path)

    def _new_id(self, *parts: str) -> str:
        """The same as before, if it was deleted. But a note that has moved took its first along."""
        ids = (stable_id(self.root, *parts, number) for number in count())
        return next(id for id in ids if id not in self._known)

    def _free_for_placeholders(self) -> dict[str, Known]:
        """By caseless title: the notes whose file is gone or, before those, the placeholders."""
        taken = set(self._id_of.values())
        free = [one for one in self._known.values() if one.id not in taken]
        return {caseless(one.title): one for one in sorted(free, key=lambda one: not one.file)}

    def _links_of(self, path: str) -> list[Resolved]:
        if path not in self._read:
            before = _state(self._unread[path]).links
            links = [self._resolved(path, one.target, one.is_markdown, one.label) for one in before]
            if links == before and all(one.id in self._known for one in links if one.id):
                return links
            # The sentences of its links are only in the file.
            if path in self._listing.notes:
                self._read_note(path)
            if path not in self._read:
                return before
        written = dict.fromkeys(
            (mention.target, mention.is_markdown, label)
            for label, mention in self._read[path].mentions
        )
        return [self._resolved(path, *parts) for parts in written]

    def _resolved(self, source: str, target: str, is_markdown: bool, label: str) -> Resolved:
        id = None
        if path := self._resolver.note(target, source, is_markdown=is_markdown):
            id = self._id_of[path] if path != source else None
        elif name := self._resolver.unwritten(target, source, is_markdown=is_markdown):
            id = self._placeholder_id(name)
        return Resolved(target, is_markdown, label, id)

    def _placeholder_id(self, name: str) -> str:
        form = caseless(name)
        if form not in self._placeholder_ids:
            known = self._free.get(form)
            id = known.id if known else self._new_id("placeholder", form)
            self._placeholder_ids[form] = id
            self._placeholders[id] = known.title if known else name
        return self._placeholder_ids[form]

    def _is_stored_placeholder(self, id: str) -> bool:
        known = self._known.get(id)
        return known is not None and known.file is None and not known.is_gone

    def _placeholder(self, id: str) -> MemoryRecord:
        known = self._known.get(id)
        return MemoryRecord(
            id=id,
            type=NOTE,
            title=self._placeholders[id],
            content=self._placeholders[id],
            created=self.created(id),
            updated=now_after(known.updated) if known else self._now,
            context={"placeholder": True},
            origin=self.root,
        )


def _state(known: Known) -> FileState:
    assert known.file is not None
    return known.file


def _link(target: str, label: str) -> Link:
    return Link(target, "field", label) if label else Link(target, "reference")


def _outer_tags(tags: tuple[str, ...]) -> list[str]:
    """A filter for `inbox` also finds `inbox/to-read`."""
    return sorted({tag[:at] for tag in tags for at, char in enumerate(tag) if char == "/" and at})
