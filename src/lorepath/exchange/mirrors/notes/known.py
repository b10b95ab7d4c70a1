"""The stored state of a vault's notes, used to detect what has changed or moved."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from lorepath.base.batches import batched
from lorepath.domain.hashes import stable_id
from lorepath.domain.memory import GLOBAL, NoteFile
from lorepath.domain.ownership import RECORD_TAG, is_placeholder
from lorepath.domain.vocabulary import NOTE
from lorepath.exchange.mirrors.notes import notes
from lorepath.exchange.mirrors.notes.listing import ORIGIN_PREFIX, Listing
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.protocol import Filter, Store, WriteSet


class Known(NamedTuple):
    """A stored note or placeholder, without its text."""

    key: int
    id: str
    title: str
    created: int
    updated: int
    aliases: Sequence[str]
    # The values of its `name` property.
    names: Sequence[str]
    is_gone: bool
    is_placeholder: bool
    # Its current or last file. None for a placeholder that never had one.
    file: NoteFile | None
    project: str | None

    @property
    def is_live(self) -> bool:
        """Whether the note's file existed at the last import."""
        return not self.is_gone and not self.is_placeholder

    @property
    def placeholder_name(self) -> str:
        """The name that links use. A placeholder for a path stores the path as its only alias."""
        return self.aliases[0] if self.is_placeholder and self.aliases else self.title


class Stored(NamedTuple):
    """One vault's notes and placeholders that are not deleted."""

    root: str
    known: dict[str, Known]
    # Whether the notes are stored under an old root, because the vault has moved.
    has_moved: bool
    # The ids in use by the notes of all vaults.
    taken: set[str]
    # The project to assign to the notes.
    project: str | None

    @property
    def must_move(self) -> bool:
        """Whether any stored note needs its root or project updated."""
        return self.has_moved or any(one.project != self.project for one in self.known.values())

    @property
    def reassigned(self) -> int:
        """How many live notes have another project than the one to assign."""
        return sum(one.is_live and one.project != self.project for one in self.known.values())

    def new_id(self, kind: str, name: str) -> str:
        """Return the id for a new note or placeholder.

        The id is a hash of the vault and the name, so a deleted note gets its old id back. If a
        note that was moved still has that id, the next free id in a sequence is used.
        """
        ids = (stable_id(self.root, kind, name, number) for number in count())
        return next(id for id in ids if id not in self.taken)


def load(store: Store, listing: Listing, project: str | None = None) -> Stored:
    """Load a folder's stored notes. If `project` is None, they keep their current project."""
    by_origin = _by_origin(store)
    root = listing.root
    if root not in by_origin:
        root = next((old for old in by_origin if _has_moved(old, by_origin[old], listing)), root)
    known = by_origin.get(root, {})
    project = project or next((one.project for one in known.values() if one.is_live), None)
    project = None if project == GLOBAL else project
    return Stored(listing.root, known, root != listing.root, _ids(by_origin), project)


def of_origins(store: Store, root: str, origins: Sequence[str], project: str) -> Stored:
    """Load the stored notes of `origins`, to be assigned this root and project."""
    by_origin = _by_origin(store)
    known = {id: one for origin in origins for id, one in by_origin.get(origin, {}).items()}
    return Stored(root, known, bool(set(origins) - {root}), _ids(by_origin), project)


def _by_origin(store: Store) -> dict[str, dict[str, Known]]:
    by_origin: dict[str, dict[str, Known]] = defaultdict(dict)
    with store.snapshot():
        note_keys = store.keys(Filter(memory_types=(NOTE,)))
        record_keys = store.keys(Filter(tags=(RECORD_TAG,)))
        for keys in batched(sorted({*note_keys, *record_keys}), rows.BATCH):
            for key, memory in sorted(store.memories(keys, chars=0).items()):
                if memory.origin:
                    by_origin[memory.origin][memory.id] = Known(
                        key=key,
                        id=memory.id,
                        title=memory.title,
                        created=memory.created,
                        updated=memory.updated,
                        aliases=memory.mirror.aliases,
                        names=memory.mirror.fields.get("name", ()),
                        is_gone=memory.mirror.gone,
                        is_placeholder=is_placeholder(memory),
                        file=memory.mirror.file,
                        project=memory.stated_project,
                    )
    return by_origin


def _ids(by_origin: dict[str, dict[str, Known]]) -> set[str]:
    return {id for known in by_origin.values() for id in known}


def move(store: Store, stored: Stored) -> None:
    """Give the notes of a vault that has moved their new origin and project."""
    for keys in batched([one.key for one in stored.known.values()], rows.MEMORIES_PER_READ):
        store.write(partial(_plan_move, store, keys, stored))


def _has_moved(origin: str, known: dict[str, Known], listing: Listing) -> bool:
    """Whether the vault moved from `origin`: most paths match, and half those files moved here."""
    files = [one.file for one in known.values() if one.file and one.is_live]
    here = [file for file in files if file.path in listing.notes]
    if not origin.startswith(ORIGIN_PREFIX) or 2 * len(here) <= len(files):
        return False
    old_folder = Path(origin.removeprefix(ORIGIN_PREFIX))
    moved = [
        file
        for file in here
        if not _has_text(old_folder / file.path, file.digest)
        and _has_text(Path(listing.notes[file.path].location), file.digest)
    ]
    return 2 * len(moved) >= len(here)


def _has_text(file: Path, digest: str) -> bool:
    try:
        return file.is_file() and notes.digest_of(notes.text_of(file)) == digest
    except (OSError, UnicodeDecodeError):
        return False


def _plan_move(store: Store, keys: list[int], stored: Stored) -> tuple[WriteSet, None]:
    moved = [
        replace(memory, origin=stored.root, project=stored.project)
        for memory in rows.memories_in_order(store, keys)
    ]
    return WriteSet(memories=list(map(entry, moved))), None
