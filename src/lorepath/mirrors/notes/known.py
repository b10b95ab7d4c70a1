"""What the store knows of a vault's notes, by which it is told what has changed or moved."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from lorepath.base.batches import batched
from lorepath.base.text import caseless
from lorepath.domain.memory import NoteFile
from lorepath.domain.vocabulary import NOTE
from lorepath.mirrors.notes.listing import ORIGIN_PREFIX
from lorepath.mirrors.notes.notes import Note, name_of
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.protocol import Filter, Store, WriteSet

# A note that was renamed and edited at once is known by this share of its words.
_ALIKE = 0.5
_FEWEST_WORDS = 5
_MOST_PAIRS_COMPARED = 100_000


class Known(NamedTuple):
    """A stored note or placeholder, without its text."""

    key: int
    id: str
    title: str
    created: int
    updated: int
    aliases: Sequence[str]
    is_gone: bool
    # None for a placeholder.
    file: NoteFile | None


def load(store: Store, root: str, paths: Collection[str]) -> tuple[list[Known], bool]:
    """A vault's live notes and placeholders, and whether the vault has moved here since."""
    by_origin: dict[str, list[Known]] = defaultdict(list)
    with store.snapshot():
        for keys in batched(sorted(store.keys(Filter(memory_types=(NOTE,)))), rows.BATCH):
            for key, memory in sorted(store.memories(keys, chars=0).items()):
                known = Known(
                    key=key,
                    id=memory.id,
                    title=memory.title,
                    created=memory.created,
                    updated=memory.updated,
                    aliases=memory.mirror.aliases,
                    is_gone=memory.mirror.gone,
                    file=memory.mirror.file,
                )
                by_origin[memory.origin or ""].append(known)
    if root in by_origin:
        return by_origin[root], False
    for origin, notes in by_origin.items():
        if _has_moved(origin, notes, paths):
            return notes, True
    return [], False


def move(store: Store, notes: list[Known], root: str) -> None:
    """Give the notes of a vault that has moved their new origin."""
    for keys in batched([note.key for note in notes], rows.MEMORIES_PER_READ):
        store.write(partial(_plan_move, store, keys, root))


def identify(store: Store, read: list[Note], unmatched: list[Known]) -> dict[str, Known]:
    """Match notes that were read to stored ones, by the new path. Surer signs are tried first."""
    pairs = _Pairing(read, unmatched)
    pairs.by(lambda path, digest, inode: (path, digest))
    pairs.by(lambda path, digest, inode: (caseless(name_of(path)), digest))
    pairs.by(lambda path, digest, inode: inode and (inode, digest))
    pairs.by(lambda path, digest, inode: digest)
    pairs.by(lambda path, digest, inode: path)
    pairs.by(lambda path, digest, inode: caseless(name_of(path)))
    pairs.by_words(store)
    placeholders = {caseless(known.title): known for known in unmatched if known.file is None}
    for note in pairs.notes:
        if placeholder := placeholders.pop(caseless(name_of(note.path)), None):
            pairs.found[note.path] = placeholder
    return pairs.found


class _Pairing:
    def __init__(self, notes: list[Note], known: list[Known]) -> None:
        self.found: dict[str, Known] = {}
        # Those of both sides that have no partner yet.
        self.notes = notes
        self._known = {one.id: one for one in known if one.file}

    def by(self, sign: Callable[[str, str, int], Hashable]) -> None:
        """Pair read and stored notes by equal, non-empty values of `sign(path, digest, inode)`."""
        waiting = defaultdict(list)
        for known in self._known.values():
            assert known.file is not None
            if its_sign := sign(known.file.path, known.file.digest, known.file.inode):
                waiting[its_sign].append(known)
        for note in self.notes:
            if partners := waiting.get(sign(note.path, note.digest, note.file.inode)):
                self._pair(note, partners.pop())
        self._drop_paired()

    def by_words(self, store: Store) -> None:
        if not 0 < len(self.notes) * len(self._known) <= _MOST_PAIRS_COMPARED:
            return
        with store.snapshot():
            stored = store.memories([known.key for known in self._known.values()]).values()
        old_words = {memory.id: set(memory.content.split()) for memory in stored}
        likenesses = []
        for number, note in enumerate(self.notes):
            words = set(note.content.split())
            for id, others in old_words.items():
                if len(shared := words & others) >= _FEWEST_WORDS:
                    likenesses.append((len(shared) / len(words | others), number, id))
        for likeness, number, id in sorted(likenesses, reverse=True):
            note = self.notes[number]
            if likeness >= _ALIKE and id in self._known and note.path not in self.found:
                self._pair(note, self._known[id])
        self._drop_paired()

    def _pair(self, note: Note, known: Known) -> None:
        self.found[note.path] = self._known.pop(known.id)

    def _drop_paired(self) -> None:
        self.notes = [note for note in self.notes if note.path not in self.found]


def _has_moved(origin: str, notes: list[Known], paths: Collection[str]) -> bool:
    """Whether the folder of this origin is gone, and most of its notes are at these paths."""
    if not origin.startswith(ORIGIN_PREFIX) or os.path.exists(origin.removeprefix(ORIGIN_PREFIX)):
        return False
    old_paths = [note.file.path for note in notes if note.file]
    return 2 * sum(path in paths for path in old_paths) > len(old_paths)


def _plan_move(store: Store, keys: list[int], origin: str) -> tuple[WriteSet, None]:
    moved = [replace(memory, origin=origin) for memory in rows.memories_in_order(store, keys)]
    return WriteSet(memories=list(map(entry, moved))), None
