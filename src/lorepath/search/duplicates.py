"""Near duplicates: text similarity, matches for a new memory, and groups in a store."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain
from sys import intern
from typing import NamedTuple

from lorepath.base import times
from lorepath.base.batches import batched
from lorepath.base.patterns import regex
from lorepath.base.text import caseless, remembering
from lorepath.domain import ownership
from lorepath.domain.hashes import title_fingerprints
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.vocabulary import MIRRORED_TYPES, PROBLEM_TYPES
from lorepath.model import Hit, PaginatedResult
from lorepath.repository import naming, selecting
from lorepath.results import Duplicates
from lorepath.search.buckets import Buckets, Pair
from lorepath.search.hits import hits
from lorepath.search.indexing import analyzer
from lorepath.search.indexing.analyzer import Word
from lorepath.search.indexing.stems import stem
from lorepath.search.paging import Pager, PageRequest
from lorepath.search.question import STOP_WORDS, content_words
from lorepath.stores import rows
from lorepath.stores.protocol import NOW, Filter, Store

# Only this many leading characters are compared, which is enough to spot a near duplicate.
CHARACTERS = 1_500
# At or above this similarity, two memories are probably duplicates or versions of one fact.
ALIKE = 0.42

# Numbers weigh less: an updated fact often differs in a number, and shared numbers mean little.
_NUMBER_WEIGHT = 0.25
_TITLE_WEIGHT = 1.5
# Two memories that share whole lines must be at least this similar without those lines.
_ALIKE_IN_THE_REST = 0.2
# Git's trailers, such as `Co-authored-by:`, say nothing of a memory's subject.
_TRAILER = regex(r"^\s*\w[\w-]*-by:.*", re.IGNORECASE | re.MULTILINE)
# A problem and its solution share their subject, yet are copies only if their text is the same.
_SIDES = dict.fromkeys(PROBLEM_TYPES, "problem") | dict.fromkeys(("solution", "fix"), "solution")


class Words(NamedTuple):
    """A memory's word stems with their weights, for computing similarity."""

    weights: dict[str, float]
    total: float
    # The texts that the stems came from.
    title: str
    content: str

    @classmethod
    def of(cls, memory: MemoryRecord) -> "Words":
        content = memory.content[:CHARACTERS]
        if "-by:" in content.lower():
            content = _TRAILER.sub("", content)
        return cls._of_texts(memory.title[:CHARACTERS], content)

    @classmethod
    def _of_texts(cls, title: str, content: str) -> "Words":
        weights = {}
        for text, weight in ((content, 1.0), (title, _TITLE_WEIGHT)):
            stems = list(chain.from_iterable(map(_cached_stems, text.split())))
            for root, is_number in stems or _stems(content_words(text).words):
                weights[root] = _NUMBER_WEIGHT if is_number else weight
        return cls(weights, sum(weights.values()), title, content)

    def likeness(self, other: "Words") -> float:
        """Return a similarity from 0 to 1. Shared boilerplate lines alone don't make a match."""
        likeness = self._dice(other)
        if likeness < ALIKE:
            return likeness
        lines, other_lines = ({*map(str.strip, one.content.splitlines())} for one in (self, other))
        own_rest, other_rest = "\n".join(lines - other_lines), "\n".join(other_lines - lines)
        if not any(lines & other_lines) or not own_rest or not other_rest:
            return likeness
        of_rest = self._of_texts(self.title, own_rest)._dice(
            self._of_texts(other.title, other_rest)
        )
        return likeness if of_rest >= _ALIKE_IN_THE_REST else of_rest

    def _dice(self, other: "Words") -> float:
        """Dice's coefficient of the weighted stems."""
        shared = self.weights.keys() & other.weights.keys()
        if not shared:
            return 0
        weight = sum(self.weights[root] + other.weights[root] for root in shared)
        return weight / (self.total + other.total)


def _stems(words: Iterable[Word]) -> tuple[tuple[str, bool], ...]:
    """Return a (stem, is_number) pair for each word."""
    return tuple((word.stem, word.is_number) for word in words)


def _content_stems(chunk: str) -> tuple[tuple[str, bool], ...]:
    if chunk.isascii() and chunk.isalpha():
        word = chunk.lower()[: analyzer.LONGEST]
        return () if word in STOP_WORDS else ((stem(word), False),)
    return _stems(word for word in analyzer.query(chunk).words if word.text not in STOP_WORDS)


_cached_stems = remembering(_content_stems)


class _Sides(NamedTuple):
    """The `_SIDES` that some memories are on, and hashes of the texts of those that are on one."""

    names: set[str]
    texts: set[int]

    @classmethod
    def of(cls, memory: MemoryRecord) -> "_Sides":
        if memory.type not in _SIDES:
            return cls(set(), set())
        text = caseless(memory.title), memory.content[:CHARACTERS]
        return cls({_SIDES[memory.type]}, {hash(text)})

    def fit(self, other: "_Sides") -> bool:
        return len(self.names | other.names) < 2 or len(self.texts | other.texts) < 2


_NAMED = 3
# How many of the new memory's words are looked up, and how many memories are read for each.
_WORDS_TRIED = 12
_NEWEST_WITH_A_WORD = 200
_SAME_TITLE_TRIED = 10
# How many top candidates go through the project filter, and how many of those are compared.
_SIFTED = 200
_COMPARED = 12
_LEAST_SHARE_OF_WORDS = 0.25
# The lowest cosine at which two memories count as similar in meaning.
CLOSE_IN_MEANING = 0.75


def similar(
    store: Store, memory: MemoryRecord, cosines: Mapping[int, float], linked: set[int]
) -> list[Hit]:
    """Return similar memories, best first, except those that the memory is `linked` to.

    `cosines` has the semantic matches' cosines by key.
    """
    words = Words.of(memory)
    same_title = store.fingerprinted(title_fingerprints(memory.title), _SAME_TITLE_TRIED)
    candidates = list(dict.fromkeys([*cosines, *_sharing_words(store, words), *same_title]))
    if not candidates:
        return []
    where = selecting.only(store, naming.of_memory(memory), candidates).replace(still_holds=True)
    passing = set(store.narrow(candidates, where)) - linked
    compared = [key for key in candidates if key in passing][:_COMPARED]
    compared += passing.intersection(same_title).difference(compared)

    scores = {}
    for key, other in store.memories(compared, chars=CHARACTERS).items():
        if not _Sides.of(memory).fit(_Sides.of(other)):
            continue
        by_words = words.likeness(Words.of(other))
        if by_words >= ALIKE or key in cosines:
            scores[key] = by_words + cosines.get(key, 0)
    best = sorted(scores, key=lambda key: (-scores[key], -key))[:_NAMED]
    return list(hits(store, best).values()) if best else []


def _sharing_words(store: Store, words: Words) -> list[int]:
    """Return keys of memories that share several words. Tries title and long words, as rarer."""
    stems = sorted(words.weights, key=lambda stem: (-words.weights[stem], -len(stem), stem))
    in_title = [stem for stem in stems if words.weights[stem] > 1][: _WORDS_TRIED // 2]
    tried = list(dict.fromkeys([*in_title, *sorted(stems, key=len, reverse=True)]))[:_WORDS_TRIED]
    if not tried:
        return []
    keys_by_word = store.newest_with(tried, _NEWEST_WITH_A_WORD)
    # Any recent memory shares some common words, so rare words count twice.
    ballots = keys_by_word + [keys for keys in keys_by_word if len(keys) < _NEWEST_WITH_A_WORD]
    votes = Counter(chain.from_iterable(ballots))
    least_words = max(min(2, len(tried)), _LEAST_SHARE_OF_WORDS * len(tried))
    least_votes = least_words * len(ballots) / len(tried)
    enough = [key for key, count in votes.items() if count >= least_votes]
    return sorted(enough, key=lambda key: (-votes[key], -key))[:_SIFTED]


_MEMBERS_SHOWN = 20
# Groups are transitive, so this threshold is stricter than `ALIKE`, used when storing a memory.
_ALIKE_FOR_GROUP = 0.55


class _Place(NamedTuple):
    """A group's sort key: its lowest memory key, which merging other groups does not change."""

    first_key: int


def groups_page(store: Store, where: Filter, request: PageRequest) -> PaginatedResult[Duplicates]:
    pager = Pager(store, request, ("duplicates", where))
    copies = NearCopies()
    copies.update(store, where.replace(watermark=pager.watermark))
    taken = pager.take(copies.groups(), _Place, lambda group: _Place(group[0]))
    return pager.page(shown(store, taken.items), taken.positions, taken.total)


def shown(store: Store, groups: list[list[int]]) -> list[Duplicates]:
    found = hits(store, [key for group in groups for key in group[:_MEMBERS_SHOWN]])
    return [
        Duplicates([found[key] for key in group[:_MEMBERS_SHOWN] if key in found], len(group))
        for group in groups
    ]


class _Seen(NamedTuple):
    project: str | None
    text_hash: int


class NearCopies:
    """The groups of near duplicates in a store. An update analyzes only the texts that changed."""

    def __init__(self) -> None:
        self._seen: dict[int, _Seen] = {}
        self._projects: dict[str | None, Buckets] = defaultdict(Buckets)
        # The groups that each connected component of the pairs makes.
        self._groups: dict[frozenset[Pair], list[list[int]]] = {}

    def groups(self) -> list[list[int]]:
        """Return each group as a sorted list of keys, the oldest group first."""
        return sorted(chain.from_iterable(self._groups.values()))

    def update(self, store: Store, where: Filter, among: set[int] | None = None) -> None:
        """Read the memories that match the filter: all, or only those `among` these keys."""
        # Skip mirrored memories, which can't be merged, and superseded ones, which need no action.
        excluded = (*where.get("exclude_types", ()), *MIRRORED_TYPES)
        where = where.replace(exclude_types=excluded, still_holds=True)
        keys = store.keys(where) if among is None else store.narrow(among, where)
        seen, words = self._read(store, keys)
        leaving = defaultdict(list)
        for key in list(self._seen) if among is None else among:
            if key in self._seen and self._seen[key] != seen.get(key):
                leaving[self._seen.pop(key).project].append(key)
        self._seen |= seen
        coming: dict[str | None, dict[int, Collection[str]]] = defaultdict(dict)
        for key, its_words in words.items():
            coming[seen[key].project][key] = its_words.weights

        def read_words(keys: set[int]) -> None:
            for memory in _openings(store, keys - words.keys()):
                words[memory.key] = Words.of(memory)

        def are_alike(key: int, other: int) -> bool:
            # On an engine without snapshots, either may have been purged meanwhile.
            is_read = key in words and other in words
            return is_read and words[key].likeness(words[other]) >= _ALIKE_FOR_GROUP

        for project in {*leaving, *coming}:
            self._projects[project].change(leaving[project], coming[project], read_words, are_alike)
        self._regroup(store, among)

    def _read(self, store: Store, keys: Iterable[int]) -> tuple[dict[int, _Seen], dict[int, Words]]:
        """Return what identifies each memory's text, and the words of those that are new."""
        seen, words = {}, {}
        for batch in batched(_openings(store, keys), rows.BATCH):
            projects = naming.of_memories(batch)
            for memory in batch:
                if ownership.is_node(memory):
                    continue
                key = memory.key
                seen[key] = _Seen(projects[key], hash((memory.title, memory.content)))
                if seen[key] != self._seen.get(key):
                    own = Words.of(memory)
                    # The stems of every memory are held in RAM at once, so intern them.
                    stems = {intern(stem): weight for stem, weight in own.weights.items()}
                    words[key] = own._replace(weights=stems)
        return seen, words

    def _regroup(self, store: Store, changed: set[int] | None) -> None:
        """Work out the groups of the components that are new, or have a changed member."""
        groups: dict[frozenset[Pair], list[list[int]]] = {}
        component_of: dict[int, list[list[int]]] = {}
        for pairs in _components(pair for one in self._projects.values() for pair in one.pairs()):
            members = set(chain.from_iterable(pairs))
            if changed is not None and pairs in self._groups and changed.isdisjoint(members):
                groups[pairs] = self._groups[pairs]
            else:
                component_of |= dict.fromkeys(members, groups.setdefault(pairs, []))
        new_pairs = (pair for pairs in groups for pair in pairs if pair[0] in component_of)
        for group in _groups(store, sorted(new_pairs)):
            component_of[group[0]].append(group)
        self._groups = groups


def _openings(store: Store, keys: Iterable[int]) -> Iterator[MemoryRecord]:
    """Yield the memories in the order of their keys, with only the text that is compared."""
    for batch in batched(sorted(keys), rows.BATCH):
        memories = store.memories(batch, chars=CHARACTERS)
        yield from (memories[key] for key in batch if key in memories)


def _components(pairs: Iterable[Pair]) -> Iterator[frozenset[Pair]]:
    pairs_of = defaultdict(list)
    for pair in pairs:
        for key in pair:
            pairs_of[key].append(pair)
    while pairs_of:
        _, found = pairs_of.popitem()
        for pair in found:
            for key in pair:
                found += pairs_of.pop(key, ())
        yield frozenset(found)


class _Group(NamedTuple):
    keys: list[int]
    # Maps each link and import that a member is part of to a hash of that member's text. Members
    # with the same link or import must have the same text.
    ties: dict[object, int]
    sides: _Sides


def _groups(store: Store, pairs: list[Pair]) -> Iterator[list[int]]:
    """Join the pairs into groups, and yield each as a sorted list of keys."""
    group_of: dict[int, _Group] = {}
    keys = set(chain.from_iterable(pairs))
    for batch in rows.memory_batches(store, keys):
        texts = {one.key: hash((caseless(one.title), one.content)) for one in batch}
        for memory in batch:
            ties = dict.fromkeys(_imports_of(memory), texts[memory.key])
            group_of[memory.key] = _Group([memory.key], ties, _Sides.of(memory))
        for step in store.steps(texts, None, None, NOW):
            if step.far in keys:
                group_of[step.near].ties[step.link_ends] = texts[step.near]
    for pair in pairs:
        if not all(key in group_of for key in pair):
            continue
        small, large = sorted((group_of[key] for key in pair), key=lambda group: len(group.keys))
        fits = (large.ties.get(tie, text) == text for tie, text in small.ties.items())
        if small is not large and all(fits) and small.sides.fit(large.sides):
            large.keys.extend(small.keys)
            large.ties.update(small.ties)
            large.sides.names.update(small.sides.names)
            large.sides.texts.update(small.sides.texts)
            group_of.update(dict.fromkeys(small.keys, large))
    for key, group in group_of.items():
        if key == group.keys[0] and len(group.keys) > 1:
            yield sorted(group.keys)


def _imports_of(memory: MemoryRecord) -> Iterator[object]:
    """Yield what a memory has in common with the other rows of a plan or a list that it is from.

    The rows of a memory store's export don't count, since they were written one by one.
    """
    if isinstance(task := memory.extra.get("plan_task"), str):
        yield task.partition(" ")[0]
    if "imported_as" in memory.extra:
        yield "entities"
    # Undated rows all get the time of their import. A file's own times are mostly whole seconds.
    if memory.created % times.SECOND:
        yield memory.created
