"""Matching files to stored notes after files have been edited, copied, moved or deleted.

A user's link must never end up pointing at a different note. So a file takes a stored note's id
only if the match is unambiguous. Otherwise the two are treated as separate notes.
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

# A note that was both moved and edited must keep at least this fraction of its words...
_SHARED_WORDS = 0.5
_FEWEST_WORDS = 5
# ...and have at most this fraction replaced, which rules out two notes from one template.
_REPLACED_WORDS = 0.05
_MOST_PAIRS_COMPARED = 100_000


class _Signs(NamedTuple):
    """The attributes used to identify a file, now or at the last import."""

    path: str
    digest: str
    inode: int
    stamp: str | None


def match(store: Store, read: list[Note], known: list[Known], unread: set[str]) -> dict[str, Known]:
    """Map the path of each note in `read` to its stored note. `unread` has the other notes' ids."""
    pairs = _Pairing(read, [one for one in known if one.id not in unread])
    # Text shared with an unchanged note is a template or a copy, so it can't identify a file.
    common = {"", *(one.file.digest for one in known if one.file and one.id in unread)}

    def text(signs: _Signs) -> str | None:
        return None if signs.digest in common else signs.digest

    pairs.by(_notion_id)
    # A deleted file's inode can be reused, so size, mtime and content must match as well.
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
        # Still unmatched: files by path, and stored notes by id.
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
        """Match files to stored notes where `sign` gives both a unique value. Live notes first."""
        live = {id: self._old[id] for id in self._live.values() if id in self._old}
        self._pair(self._proposed(sign, live))
        self._pair(self._proposed(sign, self._old))

    def by_moves(self, sign: Callable[[_Signs], Hashable]) -> None:
        """Match moved files by content. A note whose path still exists stays, unless swapped."""
        moves = self._proposed(sign, self._old)
        while staying := [
            path
            for path, id in moves.items()
            if self._known[id].is_live and self._old[id].path in self._new.keys() - moves.keys()
        ]:
            for path in staying:
                del moves[path]
        # If a live note's file has a deleted note's text, the text was pasted: it is no move.
        kept = {path for path in moves if self._live.get(path) in self._old.keys() - moves.values()}
        self._pair(
            {path: id for path, id in moves.items() if self._known[id].is_live or path not in kept}
        )

    def by_words(self, store: Store, read: list[Note], known: list[Known]) -> None:
        """Match moved and edited notes by word overlap, ignoring lines shared with other notes."""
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
        """Map each path to a stored note's id, where only those two share a value of `sign`."""
        paths, ids = _sole_owners(self._new, sign), _sole_owners(stored, sign)
        return {path: ids[value] for value, path in paths.items() if value in ids}

    def _pair(self, ids: dict[str, str]) -> None:
        for path, id in ids.items():
            del self._new[path], self._old[id]
            self.found[path] = self._known[id]


def _sole_owners(
    files: dict[str, _Signs], sign: Callable[[_Signs], Hashable]
) -> dict[Hashable, str]:
    """Map each value of `sign` that exactly one file has to that file's key."""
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
    # Same-named files, such as READMEs, are often similar, so allow only additions or removals.
    if one.name == other.name:
        return shared > 1 and not replaced
    enough = max(_FEWEST_WORDS, _SHARED_WORDS * (more + replaced))
    return shared >= enough and replaced <= round(_REPLACED_WORDS * shared)
