"""Scanning a vault: reading changed files, and assigning ids to notes and link targets."""

from collections.abc import Iterable, Mapping

from lorepath.base.text import caseless
from lorepath.domain.memory import NoteLink
from lorepath.exchange.mirrors.notes import dialects, matching, notes
from lorepath.exchange.mirrors.notes.contents import Vault
from lorepath.exchange.mirrors.notes.known import Known, Stored
from lorepath.exchange.mirrors.notes.listing import Listing, endings, path_form
from lorepath.exchange.mirrors.notes.notes import Note
from lorepath.exchange.mirrors.notes.resolving import Resolver, Unwritten
from lorepath.model import Progress
from lorepath.stores.protocol import Store

_NOTES_PER_REPORT = 100


class Files:
    """The notes read so far and the problems found in files, both by path."""

    def __init__(self, listing: Listing) -> None:
        self.listing = listing
        self.dialect = dialects.of(listing)
        self.notes: dict[str, Note] = {}
        self.troubles = {path: f"can't be read ({why})" for path, why in listing.unreadable.items()}

    def read_changed(self, known: Iterable[Known], progress: Progress) -> None:
        """Read each file that is new or has changed compared with `known`."""
        changed = self.changed(known)
        for done, path in enumerate(changed):
            if done % _NOTES_PER_REPORT == 0:
                progress("Reading notes", done, len(changed))
            self.read(path)

    def changed(self, known: Iterable[Known]) -> list[str]:
        """Return the paths of unread files that are new or have changed compared with `known`."""
        stamps = {one.file.path: one.file.stamp for one in known if one.file and one.is_live}
        return [
            path
            for path, file in sorted(self.listing.notes.items())
            if stamps.get(path) != file.stamp and path not in self.notes
        ]

    def read(self, path: str) -> None:
        try:
            note = self.notes[path] = self._note(path)
        except UnicodeDecodeError:
            self.troubles[path] = "is not UTF-8 text, and was left out. Save it as UTF-8"
        except OSError as error:
            self.troubles[path] = f"can't be read ({error.strerror})"
        else:
            if note.trouble:
                self.troubles[path] = f"has broken front matter ({note.trouble}), read as text"

    def _note(self, path: str) -> Note:
        return notes.read(path, self.listing.notes[path], self.dialect)


def scan(store: Store, files: Files, stored: Stored) -> Vault:
    """Build the vault's current contents. Call after reading changed files. Writes nothing."""
    listing = files.listing
    live = {one.file.path: one for one in stored.known.values() if one.file and one.is_live}
    # A note that can't be read stays as it is.
    unread = {
        path: one
        for path, one in live.items()
        if path not in files.notes and (path in listing.notes or listing.may_hide(path))
    }
    names = {path: [one.title, *one.aliases] for path, one in unread.items()}
    names |= {path: [note.title, *note.other_names] for path, note in files.notes.items()}
    stated = [(path, name) for path, one in unread.items() for name in one.names]
    stated += [(path, name) for path, n in files.notes.items() for name in n.fields.get("name", ())]
    resolver = Resolver(names, listing.attachments, files.dialect, stated)

    ids = {path: one.id for path, one in unread.items()}
    known = list(stored.known.values())
    matches = matching.match(store, list(files.notes.values()), known, set(ids.values()))
    ids |= {path: one.id for path, one in matches.items()}
    # Maps a placeholder's id to the path of the note that has its name, if there is one.
    written = {
        one.id: path
        for one in known
        if not one.file and (path := resolver.only_note(one.placeholder_name))
    }
    for id, path in written.items():
        if caseless(stored.known[id].title) == caseless(names[path][0]):
            ids.setdefault(path, id)
    for path in files.notes.keys() - ids.keys():
        ids[path] = stored.new_id("note", path)

    linker = _Linker(files, resolver, unread, ids, stored)
    links = {path: linker.links_of(path) for path in sorted(ids)}
    return Vault(
        root=listing.root,
        project=stored.project,
        known=stored.known,
        read=files.notes,
        paths={id: path for path, id in ids.items()},
        note_links=links,
        placeholders=linker.placeholders,
        heirs={id: ids[path] for id, path in written.items()},
    )


class _Linker:
    """Resolves each link to an id, creating a placeholder for a missing note."""

    def __init__(
        self,
        files: Files,
        resolver: Resolver,
        unread: Mapping[str, Known],
        ids: Mapping[str, str],
        stored: Stored,
    ) -> None:
        self.placeholders: dict[str, Unwritten] = {}
        self._files = files
        self._resolver = resolver
        self._unread = unread
        self._ids = ids
        self._stored = stored
        # Stored nodes that match no current file, by every name that a link could use for them.
        self._free: dict[str, Known] = {}
        taken = set(ids.values())
        free = [one for one in stored.known.values() if one.id not in taken]
        # Later entries win: prefer existing placeholders, then nodes that are not gone.
        for one in sorted(free, key=lambda one: (one.is_placeholder, not one.is_gone)):
            names = [*endings(one.file.path), one.title] if one.file else [one.placeholder_name]
            self._free.update((path_form(name), one) for name in names)

    def links_of(self, path: str) -> tuple[NoteLink, ...]:
        """Return a note's resolved links. Rereads an unchanged note if a target has changed."""
        if path not in self._files.notes:
            file = self._unread[path].file
            assert file is not None
            links = tuple(self._resolved(path, *link[:-1]) for link in file.links)
            if links == file.links and all(one.id in self._stored.known for one in links if one.id):
                return links
            # Reread the file to get the sentence around each link.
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
        elif unwritten := self._resolver.unwritten(target, source, is_markdown=is_markdown):
            id = self._placeholder_id(unwritten)
        return NoteLink(target, is_markdown, label, id)

    def _placeholder_id(self, unwritten: Unwritten) -> str:
        form = path_form(unwritten.name)
        known = self._free.get(form)
        id = known.id if known else self._stored.new_id("placeholder", form)
        self.placeholders.setdefault(
            id, Unwritten(known.placeholder_name, known.title) if known else unwritten
        )
        return id
