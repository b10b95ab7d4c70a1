"""Which stored note each file is, after files have been edited, copied, moved or deleted.

A user's link must never lead to another note than the one it was made to. So a file gets a stored
note's id only on a sign that points to that note alone. Without one, both are kept.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from lorepath.base.text import caseless
from lorepath.exchange.mirrors.notes.known import Known
from lorepath.exchange.mirrors.notes.listing import NOTION_ID, name_of, size_and_time
from lorepath.exchange.mirrors.notes.notes import Note
from lorepath.stores.protocol import Store

# A note that was moved and edited at once has at least this share of its words in common...
_SHARED_WORDS = 0.5
_FEWEST_WORDS = 5
# ...and few were put in the place of others, as they are in two notes from one template.
_REPLACED_WORDS = 0.05
_MOST_PAIRS_COMPARED = 100_000


class _Signs(NamedTuple):
    """What a file is known by, now or at the last import."""

    path: str
    digest: str
    inode: int
    stamp: str | None


def match(store: Store, read: list[Note], known: list[Known], unread: set[str]) -> dict[str, Known]:
    """The stored note of each note that was read, by its path. `unread` has the others' ids."""
    pairs = _Pairing(read, [one for one in known if one.id not in unread])
    # A text that an unchanged note has too is a template or a copy, and so tells nothing.
    common = {"", *(one.file.digest for one in known if one.file and one.id in unread)}

    def text(signs: _Signs) -> str | None:
        return None if signs.digest in common else signs.digest

    pairs.by(_notion_id)
    # A system gives a deleted file's inode to the next new one, but not its time as well.
    pairs.by(lambda signs: (signs.inode, size_and_time(signs.stamp), signs.digest))
    pairs.by(lambda signs: (signs.path, signs.digest))
    pairs.by_moves(text)
    pairs.by_moves(lambda signs: text(signs) and (caseless(name_of(signs.path)), signs.digest))
    pairs.by(lambda signs: signs.path)
    pairs.by(lambda signs: caseless(signs.path))
    pairs.by_words(store, read, known)
    return pairs.found


def _notion_id(signs: _Signs) -> str | None:
    found = NOTION_ID.search(name_of(signs.path))
    return found and found[0]


class _Pairing:
    def __init__(self, notes: list[Note], known: list[Known]) -> None:
        self.found: dict[str, Known] = {}
        self._notes = {note.path: note for note in notes}
        self._known = {one.id: one for one in known}
        # Those that have no partner yet: files by their path, and stored notes by their id.
        self._new = {
            note.path: _Signs(note.path, note.digest, note.file.inode, note.file.stamp)
            for note in notes
        }
        self._old = {
            one.id: _Signs(file.path, file.digest, file.inode, file.stamp)
            for one in known
            if (file := one.file)
        }
        # A deleted note and a live one may have had the same path.
        self._live = {one.file.path: one.id for one in known if one.file and one.is_live}

    def by(self, sign: Callable[[_Signs], Hashable]) -> None:
        """Pair by a sign that one file and one stored note have. Live notes come first."""
        live = {id: self._old[id] for id in self._live.values() if id in self._old}
        self._pair(self._proposed(sign, live))
        self._pair(self._proposed(sign, self._old))

    def by_moves(self, sign: Callable[[_Signs], Hashable]) -> None:
        """Pair by a sign of the text. A note whose path is still there stays, unless it swapped."""
        moves = self._proposed(sign, self._old)
        while staying := [
            path
            for path, id in moves.items()
            if self._known[id].is_live and self._old[id].path in self._new.keys() - moves.keys()
        ]:
            for path in staying:
                del moves[path]
        # A deleted note's text in a live note's file was pasted there.
        kept = {path for path in moves if self._live.get(path) in self._old.keys() - moves.values()}
        self._pair(
            {path: id for path, id in moves.items() if self._known[id].is_live or path not in kept}
        )

    def by_words(self, store: Store, read: list[Note], known: list[Known]) -> None:
        """Pair notes that were moved and edited at once. Lines that others have don't count."""
        if not 0 < len(self._new) * len(self._old) <= _MOST_PAIRS_COMPARED:
            return
        with store.snapshot():
            stored = store.memories([one.key for one in known if not one.is_placeholder]).values()
        texts = {memory.id: memory.content for memory in stored}
        common = _common_lines(texts.values()) | _common_lines(note.content for note in read)
        old = {
            id: _wording(one.path, texts[id], common)
            for id, one in self._old.items()
            if id in texts
        }
        new = {path: _wording(path, self._notes[path].content, common) for path in self._new}
        alike = [(path, id) for path in new for id in old if _are_alike(new[path], old[id])]
        paths, ids = Counter(path for path, _ in alike), Counter(id for _, id in alike)
        self._pair({path: id for path, id in alike if paths[path] == ids[id] == 1})

    def _proposed(
        self, sign: Callable[[_Signs], Hashable], stored: dict[str, _Signs]
    ) -> dict[str, str]:
        """The stored note's id for each path, where just those two have a sign."""
        paths, ids = _sole_owners(self._new, sign), _sole_owners(stored, sign)
        return {path: ids[value] for value, path in paths.items() if value in ids}

    def _pair(self, ids: dict[str, str]) -> None:
        for path, id in ids.items():
            del self._new[path], self._old[id]
            self.found[path] = self._known[id]


def _sole_owners(
    files: dict[str, _Signs], sign: Callable[[_Signs], Hashable]
) -> dict[Hashable, str]:
    """The key of the file that has each value of a sign, if only one has it."""
    values = {key: sign(signs) for key, signs in files.items()}
    counts = Counter(values.values())
    return {value: key for key, value in values.items() if value and counts[value] == 1}


def _common_lines(texts: Iterable[str]) -> set[str]:
    counts = Counter(line for text in texts for line in set(text.split("\n")))
    return {line for line, count in counts.items() if count > 1}


class _Wording(NamedTuple):
    name: str
    words: set[str]


def _wording(path: str, text: str, common_lines: set[str]) -> _Wording:
    own_text = "\n".join(line for line in text.split("\n") if line not in common_lines)
    return _Wording(caseless(name_of(path)), set(re.findall(r"\w+", own_text)))


def _are_alike(one: _Wording, other: _Wording) -> bool:
    shared = len(one.words & other.words)
    fewer, more = sorted([len(one.words), len(other.words)])
    replaced = fewer - shared
    # Namesakes, such as two READMEs, often differ in a word or two. So one may only grow or shrink.
    if one.name == other.name:
        return shared > 1 and not replaced
    enough = max(_FEWEST_WORDS, _SHARED_WORDS * (more + replaced))
    return shared >= enough and replaced <= round(_REPLACED_WORDS * shared)
