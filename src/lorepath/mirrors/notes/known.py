"""What the store knows of a vault's notes, by which it is told what has changed or moved."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from lorepath.base.batches import batched
from lorepath.base.text import caseless
from lorepath.domain import ownership
from lorepath.domain.records import FILE
from lorepath.domain.vocabulary import NOTE
from lorepath.mirrors.notes.listing import ORIGIN_PREFIX, origin_of
from lorepath.mirrors.notes.notes import Note, name_of
from lorepath.search.indexing.index import entry
from lorepath.stores import rows
from lorepath.stores.protocol import Filter, Store, WriteSet

# A note that was renamed and edited at once is known by this share of its words.
_ALIKE = 0.5
_FEWEST_WORDS = 5
_MOST_PAIRS_COMPARED = 100_000


class Resolved(msgspec.Struct, array_like=True, frozen=True):
    """A link as it was written, and the id that it led to, if any."""

    target: str
    is_markdown: bool
    label: str
    id: str | None


class FileState(msgspec.Struct):
    """In a note's `extra`. A placeholder has none."""

    path: str
    stamp: str | None
    digest: str
    inode: int
    links: list[Resolved]


class Known(NamedTuple):
    key: int
    id: str
    title: str
    created: int
    updated: int
    aliases: list[str]
    is_gone: bool
    file: FileState | None


def load(store: Store, vault: Path, paths: Collection[str]) -> list[Known]:
    """The vault's live notes and placeholders. If it has been moved here, they follow it."""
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
                    aliases=memory.aliases,
                    is_gone=ownership.is_gone(memory),
                    file=_file_state(memory.extra.get(FILE)),
                )
                by_origin[memory.origin or ""].append(known)
    origin = origin_of(vault)
    if origin in by_origin:
        return by_origin[origin]
    for other, notes in by_origin.items():
        if _has_moved(other, notes, paths):
            for batch in batched([note.key for note in notes], rows.MEMORIES_PER_READ):
                store.write(partial(_plan_move, store, batch, origin))
            return notes
    return []


def identify(store: Store, read: list[Note], unclaimed: list[Known]) -> dict[str, Known]:
    """Which known note each of those that were read is, by its path. Surer signs go first."""
    pairs = _Pairing(read, unclaimed)
    pairs.by(lambda path, digest, inode: (path, digest))
    pairs.by(lambda path, digest, inode: (caseless(name_of(path)), digest))
    pairs.by(lambda path, digest, inode: inode and (inode, digest))
    pairs.by(lambda path, digest, inode: digest)
    pairs.by(lambda path, digest, inode: path)
    pairs.by(lambda path, digest, inode: caseless(name_of(path)))
    pairs.by_words(store)
    placeholders = {caseless(known.title): known for known in unclaimed if known.file is None}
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
        """Pair those whose path, digest and inode give the same sign, unless that is false."""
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


def _file_state(stored: Any) -> FileState | None:
    """An imported `extra` may hold anything. Such a note is then found again by its name."""
    try:
        state: FileState | None = msgspec.convert(stored, FileState | None)
    except msgspec.ValidationError:
        return None
    return state


def _has_moved(origin: str, notes: list[Known], paths: Collection[str]) -> bool:
    """Whether that vault's folder is gone, and most of its notes are at these paths."""
    if not origin.startswith(ORIGIN_PREFIX) or os.path.exists(origin.removeprefix(ORIGIN_PREFIX)):
        return False
    old_paths = [note.file.path for note in notes if note.file]
    return 2 * sum(path in paths for path in old_paths) > len(old_paths)


def _plan_move(store: Store, keys: list[int], origin: str) -> tuple[WriteSet, None]:
    moved = [replace(memory, origin=origin) for memory in rows.memories_in_order(store, keys)]
    return WriteSet(memories=list(map(entry, moved))), None
