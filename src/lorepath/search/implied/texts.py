"""Reading the memories that an implied link may join, and finding those that have certain words."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property

from lorepath.base import sentences
from lorepath.base.batches import batched
from lorepath.base.folding import fold_in_place
from lorepath.base.secrets import MASK, masked
from lorepath.domain.memory import MemoryRecord
from lorepath.repository import naming, selecting
from lorepath.search.implied import things
from lorepath.search.indexing import analyzer
from lorepath.search.indexing.other_names import RECORD_NUMBER
from lorepath.stores.protocol import CODE_BITS, Bound, Store

# Charges work to a budget, which may raise. A unit is about a microsecond on SQLite.
Spend = Callable[[int], None]

# Only this much of a memory's content implies links.
CHARACTERS_READ = 100_000
QUERY_WORK = 60

_MEMORY_WORK = 40
_CHARACTERS_PER_WORK = 100
_POSTINGS_PER_WORK = 3
_MEMORIES_PER_QUERY = 32
_WORDS_LOOKED_UP = 8
# FalkorDB keeps only 32 bits of a limit.
_NO_LIMIT = 2**31 - 1
# The index is read in rounds: (the most postings per word, few enough memories to stop at).
_ROUNDS = ((256, 16), (4_096, 64), (_NO_LIMIT, 200))
# A name whose words are all in more memories than this is too common to look for.
_MOST_CANDIDATES = 1_000
# Up to this many are first narrowed down to a project.
_MOST_IN_ALL_PROJECTS = 20_000
_NO_WATERMARK = 2**50
_WIDEST_NUMBER = 5


def unlimited(work: int) -> None:
    """The `Spend` of a caller that has no budget."""


class Text:
    """A live memory, with the cached forms of its text that implied links are read from."""

    def __init__(self, memory: MemoryRecord, project: str | None) -> None:
        self.memory = memory
        self.key = memory.key
        self.project = project

    @classmethod
    def of_question(cls, question: str, project: str | None) -> "Text":
        memory = MemoryRecord(id="", created=0, updated=0, title="", type="", content=question)
        return cls(memory, project)

    @cached_property
    def whole(self) -> str:
        """Its title, summary and content."""
        memory = self.memory
        parts = dict.fromkeys([memory.title, memory.summary, memory.content[:CHARACTERS_READ]])
        return "\n\n".join(filter(None, parts))

    @cached_property
    def masked(self) -> str:
        """`whole` without its secrets. Whatever is shown is cut from this."""
        return masked(self.whole)

    @cached_property
    def set_apart(self) -> str:
        """`whole` as it is read for things, numbers and ids, with the same offsets."""
        return things.set_apart(self.whole)

    @cached_property
    def folded(self) -> str:
        """`whole` in lower case and without accents, with the same offsets."""
        return fold_in_place(self.whole)

    @cached_property
    def flat(self) -> str:
        """`folded` with a space for each line end."""
        return self.folded.replace("\n", " ")

    def sentence_at(self, start: int, end: int) -> str:
        """Return the sentence around `whole[start:end]`."""
        if self.masked != self.whole:
            written = self.whole[start:end]
            nth = self.whole.count(written, 0, start)
            places = [one.span() for one in re.finditer(re.escape(written), self.masked)]
            if not places:
                return MASK
            start, end = places[min(nth, len(places) - 1)]
        return sentences.around(self.masked, start, end)

    def may_link(self, other: "Text") -> bool:
        """Whether both are in the same project, or either is global."""
        return not self.project or not other.project or self.project == other.project


class Texts:
    """A cache of one snapshot's texts and postings."""

    def __init__(self, store: Store, spend: Spend = unlimited) -> None:
        self.store = store
        self.spend = spend
        self._texts: dict[int, Text | None] = {}
        self._keys: dict[tuple[str, ...], set[int]] = {}
        self._candidates: dict[str, list[int]] = {}
        self._in_project: dict[tuple[str, str | None], list[int]] = {}
        # For terms whose postings were not all read: the limit that they reached.
        self._exceeded: dict[tuple[str, ...], int] = {}

    def read(self, keys: Iterable[int]) -> Iterator[Text]:
        """Lazily yield the live memories among these, in the order given."""
        for batch in batched(keys, _MEMORIES_PER_QUERY):
            if unread := [key for key in batch if key not in self._texts]:
                self._texts |= dict.fromkeys(unread) | self._fetched(unread)
            yield from filter(None, map(self._texts.__getitem__, batch))

    def _fetched(self, keys: Collection[int]) -> dict[int, Text]:
        live = [one for one in self.store.memories(keys).values() if one.deleted is None]
        characters = sum(min(len(one.content), CHARACTERS_READ) for one in live)
        self.spend(QUERY_WORK + _MEMORY_WORK * len(keys) + characters // _CHARACTERS_PER_WORK)
        projects = naming.of_memories(live)
        return {one.key: Text(one, projects[one.key]) for one in live}

    def projects_of(self, keys: Collection[int]) -> list[str | None]:
        """Return None, for the global memories, and the projects that these memories may be in."""
        self.spend(QUERY_WORK)
        stored = self.store.project_keys(keys)
        if len(stored) > 1 and len(keys) <= _MOST_CANDIDATES:
            return [None, *sorted({text.project for text in self.read(keys) if text.project})]
        return [None, *map(naming.of_key, stored)]

    def with_terms(self, terms: Sequence[str], limit: int = _NO_LIMIT) -> set[int] | None:
        """Return the memories with any of these terms. None if there are `limit` or more."""
        known = tuple(terms)
        if known not in self._keys and self._exceeded.get(known, 0) < limit:
            postings = self.store.postings(terms, bound=Bound(limit, _NO_WATERMARK))
            self.spend(QUERY_WORK + 10 * len(terms) + len(postings) // _POSTINGS_PER_WORK)
            if len(postings) < limit:
                self._keys[known] = {posting >> CODE_BITS for posting in postings}
            else:
                self._exceeded[known] = limit
        return self._keys.get(known)

    def candidates_in(self, project: str | None, name: str) -> list[int] | None:
        """Return the `candidates`, or None if too many are global or in this project."""
        keys = self.candidates(name)
        if keys and len(keys) > _MOST_CANDIDATES:
            if (name, project) not in self._in_project:
                self._in_project[name, project] = self._narrowed(keys, project)
            keys = self._in_project[name, project]
        return keys if keys is not None and len(keys) <= _MOST_CANDIDATES else None

    def _narrowed(self, keys: list[int], project: str | None) -> list[int]:
        self.spend(QUERY_WORK)
        if not selecting.others(self.store, project):
            return keys
        self.spend(QUERY_WORK + len(keys))
        return sorted(self.store.narrow(keys, selecting.with_global(self.store, project)))

    def candidates(self, name: str) -> list[int] | None:
        """Return the memories that may have a name, by the index. None if there are too many."""
        if name not in self._candidates:
            self._candidates[name] = self._with_words(name)
        found = self._candidates[name]
        return found if len(found) <= _MOST_IN_ALL_PROJECTS else None

    def _with_words(self, name: str) -> list[int]:
        waiting = _terms_of(name)
        found: set[int] | None = None
        for limit, few in _ROUNDS:
            for terms in waiting.copy():
                if found is not None and len(found) <= few:
                    return sorted(found)
                if (keys := self.with_terms(terms, limit)) is not None:
                    found = keys if found is None else found & keys
                    waiting.remove(terms)
        return sorted(found or ())


def _terms_of(name: str) -> list[tuple[str, ...]]:
    """Return groups of terms, likely the rarest first. A text with the name has one of each."""
    if number := RECORD_NUMBER.fullmatch(name):
        padded = dict.fromkeys(number[3].zfill(width) for width in range(_WIDEST_NUMBER + 1))
        return [tuple(padded), (name.partition("-")[0].lower(),)]
    phrase = analyzer.query(name)
    # A lone character of a script without spaces is indexed only as the start of a pair.
    words = [word.text for word in phrase.words if len(word.text) > 1 or word.text.isascii()]
    longest_first = sorted({*phrase.spellings, *words}, key=lambda term: (-len(term), term))
    return [(term,) for term in longest_first[:_WORDS_LOOKED_UP]]
