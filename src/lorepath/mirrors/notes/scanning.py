"""Reading a vault in three steps: the files that have changed, their ids, and their links."""

from collections.abc import Mapping
from itertools import count

from lorepath.base.text import caseless
from lorepath.domain.hashes import stable_id
from lorepath.domain.memory import NoteLink
from lorepath.mirrors.notes import notes
from lorepath.mirrors.notes.contents import Vault
from lorepath.mirrors.notes.known import Known, identify
from lorepath.mirrors.notes.listing import Listing
from lorepath.mirrors.notes.notes import Note
from lorepath.mirrors.notes.resolving import Resolver
from lorepath.model import Progress
from lorepath.stores.protocol import Store

_NOTES_PER_REPORT = 100


def scan(
    store: Store, listing: Listing, known: list[Known], progress: Progress, *, read_all: bool
) -> Vault:
    """What the vault holds now. It only reads, and only the files that have changed."""
    known_by_id = {one.id: one for one in known}
    stored = {one.file.path: one for one in known if one.file and not one.is_gone}
    stamps = {path: one.file.stamp for path, one in stored.items() if one.file}
    files = _Files(listing)
    changed = [
        path
        for path, file in sorted(listing.notes.items())
        if read_all or stamps.get(path) != file.stamp
    ]
    for done, path in enumerate(changed):
        if done % _NOTES_PER_REPORT == 0:
            progress("Reading notes", done, len(changed))
        files.read(path)

    # A note that can't be read stays as it is.
    unread = {
        path: one
        for path, one in stored.items()
        if path not in files.notes and (path in listing.notes or listing.may_hide(path))
    }
    ids = {path: one.id for path, one in unread.items()}
    taken = set(ids.values())
    unmatched = [one for one in known if one.id not in taken]
    matches = identify(store, list(files.notes.values()), unmatched)
    for path in files.notes:
        match = matches.get(path)
        ids[path] = match.id if match else _new_id(known_by_id, listing.root, "note", path)

    linker = _Linker(files, unread, ids, known_by_id)
    links = {path: linker.links_of(path) for path in sorted(ids)}
    return Vault(
        root=listing.root,
        known=known_by_id,
        read=files.notes,
        paths={id: path for path, id in ids.items()},
        note_links=links,
        placeholders=linker.placeholders,
        troubles=files.troubles,
    )


def _new_id(known: Mapping[str, Known], *parts: str) -> str:
    """The id for a new note or placeholder.

    It is a hash of the vault and the path, so a note that was deleted gets its old id back. If a
    note that has moved away still has that id, the next in a sequence is taken.
    """
    ids = (stable_id(*parts, number) for number in count())
    return next(id for id in ids if id not in known)


class _Files:
    """The notes that have been read so far, and what was wrong with any file, by path."""

    def __init__(self, listing: Listing) -> None:
        self.listing = listing
        self.notes: dict[str, Note] = {}
        self.troubles = {path: f"can't be read ({why})" for path, why in listing.unreadable.items()}

    def read(self, path: str) -> None:
        try:
            note = self.notes[path] = notes.read(path, self.listing.notes[path])
        except UnicodeDecodeError:
            self.troubles[path] = "is not UTF-8 text, and was left out. Save it as UTF-8"
        except OSError as error:
            self.troubles[path] = f"can't be read ({error.strerror})"
        else:
            if note.trouble:
                self.troubles[path] = f"has broken front matter ({note.trouble}), read as text"


class _Linker:
    """Finds the id that each link leads to, and makes a placeholder for a note that is missing."""

    def __init__(
        self,
        files: _Files,
        unread: Mapping[str, Known],
        ids: Mapping[str, str],
        known: Mapping[str, Known],
    ) -> None:
        # The title of each placeholder, by its id.
        self.placeholders: dict[str, str] = {}
        self._files = files
        self._unread = unread
        self._ids = ids
        self._known = known
        aliases = {path: one.aliases for path, one in unread.items()}
        aliases |= {path: note.aliases for path, note in files.notes.items()}
        self._resolver = Resolver(aliases, files.listing.attachments)
        self._placeholder_ids: dict[str, str] = {}
        # Stored nodes that no file has now, by caseless title. An old placeholder is taken first.
        taken = set(ids.values())
        free = [one for one in known.values() if one.id not in taken]
        self._free = {
            caseless(one.title): one for one in sorted(free, key=lambda one: not one.file)
        }

    def links_of(self, path: str) -> tuple[NoteLink, ...]:
        """A note's resolved links. An unchanged note is read again if one now leads elsewhere."""
        if path not in self._files.notes:
            file = self._unread[path].file
            assert file is not None
            links = tuple(self._resolved(path, *link[:-1]) for link in file.links)
            if links == file.links and all(one.id in self._known for one in links if one.id):
                return links
            # The sentences of its links are only in the file.
            if path in self._files.listing.notes:
                self._files.read(path)
            if path not in self._files.notes:
                return file.links
        written = dict.fromkeys(
            (mention.target, mention.is_markdown, label)
            for label, mention in self._files.notes[path].mentions
        )
        return tuple(self._resolved(path, *parts) for parts in written)

    def _resolved(self, source: str, target: str, is_markdown: bool, label: str) -> NoteLink:
        id = None
        if path := self._resolver.note(target, source, is_markdown=is_markdown):
            id = self._ids[path] if path != source else None
        elif name := self._resolver.unwritten(target, source, is_markdown=is_markdown):
            id = self._placeholder_id(name)
        return NoteLink(target, is_markdown, label, id)

    def _placeholder_id(self, name: str) -> str:
        form = caseless(name)
        if form not in self._placeholder_ids:
            known = self._free.get(form)
            root = self._files.listing.root
            id = known.id if known else _new_id(self._known, root, "placeholder", form)
            self._placeholder_ids[form] = id
            self.placeholders[id] = known.title if known else name
        return self._placeholder_ids[form]
