"""The implied links among many memories at once, from one pass over their texts.

`links.py` queries the index for one memory at a time, which is far too slow for all of them. Both
modules apply the same rules for names and things.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from itertools import chain, combinations, product
from operator import itemgetter
from typing import NamedTuple

from lorepath.base.folding import word_pattern
from lorepath.domain.hashes import title_form
from lorepath.search import ids
from lorepath.search.implied import everyday, holders, mentions, things
from lorepath.search.implied.texts import Text
from lorepath.search.implied.things import Thing
from lorepath.search.indexing import other_names
from lorepath.search.indexing.other_names import record_number

_LONGEST_NAME = 300
_ASCII_TO_SPACES = {code: " " for code in range(128) if not chr(code).isalnum()}
# In choosing a name's rarest word, one sampled text counts as this many names.
_SAMPLE_WEIGHT = 10
_PER_STATED_LINK = 2
_CHUNKS_KEPT = 1_000_000

# A memory, the name that it is mentioned by, and where.
_Found = tuple[Text, str, tuple[int, int]]


class Mentioned(NamedTuple):
    source: int
    target: int
    # Where the source's `Text.whole` has the name.
    start: int
    end: int
    # How many memories have that name and no stated link to its memory.
    unlinked: int = 1


class Shared(NamedTuple):
    one: int
    other: int
    thing: str
    holders: int


class _Name:
    """A name, and the memories that have it as their title, or as another name."""

    __slots__ = ("form", "others", "titled", "words")

    def __init__(self, form: str, words: list[str]) -> None:
        self.form = form
        self.words = words
        self.titled: list[tuple[Text, str]] = []
        self.others: list[tuple[Text, str]] = []

    def meant_by(self, source: Text) -> list[tuple[Text, str]]:
        titled = [one for one in self.titled if source.may_link(one[0])]
        return titled or [one for one in self.others if source.may_link(one[0])]

    def is_unlinked(self, source: Text, linked: Container[int]) -> bool:
        for text, _ in chain(self.titled, self.others):
            if text.key not in linked and text.key != source.key:
                return True
        return False


class Census:
    def __init__(self, named: Iterable[Text], sample: Iterable[Text]) -> None:
        """`named` has every memory, and needs no content. Then `read` each one's whole text.

        A name is looked for by its rarest word, as the other names and a `sample` of texts show.
        """
        self._projects: dict[int, str | None] = {}
        self._names: dict[str, _Name] = {}
        self._numbered: dict[str, list[Text]] = defaultdict(list)
        self._short_ids: dict[str, list[Text]] = defaultdict(list)
        for text in named:
            self._projects[text.key] = text.project
            self._add_names(text)
        counts = Counter(word for name in self._names.values() for word in name.words)
        for text in sample:
            counts.update(dict.fromkeys(_words(text.folded), _SAMPLE_WEIGHT))
        self._by_word: dict[str, list[_Name]] = defaultdict(list)
        for name in self._names.values():
            if len(name.titled) + len(name.others) < mentions.MOST_NAMESAKES:
                self._by_word[min(name.words, key=counts.__getitem__)].append(name)
        self._mentions: dict[tuple[int, str], dict[int, tuple[int, int]]] = defaultdict(dict)
        # By a thing's name: the key, spelling and `thing_weight` of each memory that has it.
        self._holders: dict[str, list[tuple[int, Thing, int]]] = defaultdict(list)
        self._plain_chunks: set[str] = set()

    def _add_names(self, text: Text) -> None:
        memory = text.memory
        if number := record_number(memory):
            self._numbered[number].append(text)
        names = [memory.title, *other_names.of(memory)]
        for id in filter(None, map(mentions.id_name, [memory.id, *(memory.took_in or ())])):
            if ids.is_uuid_prefix(id):
                self._short_ids[id].append(text)
            else:
                names.append(id)
        for name in names:
            form = title_form(name) if len(name) <= _LONGEST_NAME else ""
            if 0 < len(words := _words(form)) <= mentions.MOST_WORDS:
                entry = self._names.get(form) or self._names.setdefault(form, _Name(form, words))
                (entry.titled if name is memory.title else entry.others).append((text, name))

    def read(self, text: Text, linked: Container[int]) -> None:
        """Note what a text names. `linked` has the memories that it has a stated link with."""
        own = self._things(text)
        for thing in own:
            self._holders[thing.name].append((text.key, thing, holders.thing_weight(text)))
        words = set(_words(text.folded))
        found = [*self._by_name(text, words, linked), *self._by_id(text, words, own)]
        for target, name, place in found:
            if target.key != text.key:
                self._mentions[target.key, name].setdefault(text.key, place)

    def _things(self, text: Text) -> list[Thing]:
        chunks = set(text.set_apart.split()) - self._plain_chunks
        with_things = list(filter(things.in_chunk, chunks))
        if len(self._plain_chunks) < _CHUNKS_KEPT:
            self._plain_chunks |= chunks.difference(with_things)
        found = things.in_text(text.masked) if with_things else ()
        return list(dict.fromkeys([*holders.listed_files(text), *found]))

    def _by_name(self, text: Text, words: set[str], linked: Container[int]) -> Iterator[_Found]:
        names = [
            one
            for word in self._by_word.keys() & words
            for one in self._by_word[word]
            if words.issuperset(one.words)
        ]
        # Most names that a note has are its own, or those of its stated links.
        if not any(one.is_unlinked(text, linked) and any(_places(text, one.form)) for one in names):
            return
        present = [(one.form, one.meant_by(text)) for one in names]
        present = [one for one in present if any(target.key != text.key for target, _ in one[1])]
        places = [
            (start, -end, meant) for form, meant in present for start, end in _places(text, form)
        ]
        bracketed = [link.span(1) for link in mentions.WIKI_LINK.finditer(text.whole)]
        # A name inside a longer one, or inside brackets that name something else, is no mention.
        reached = 0
        for start, minus_end, meant in sorted(places, key=itemgetter(0, 1)):
            end, (target, name) = -minus_end, meant[0]
            is_inside = end <= reached
            reached = max(reached, end)
            around = mentions.span_around(bracketed, start, end)
            if is_inside or len(meant) > 1 or target.key in linked:
                continue
            if around == (start, end):
                yield target, mentions.IN_BRACKETS + name, around
            elif not around and everyday.is_name(text.whole[start:end], name):
                yield target, name, (start, end)

    def _by_id(self, text: Text, words: set[str], own: list[Thing]) -> Iterator[_Found]:
        by_name = {id: self._short_ids[id] for id in self._short_ids.keys() & words}
        by_name |= {one.name: self._numbered[one.name] for one in own if one.name in self._numbered}
        for name, texts in sorted(by_name.items()):
            meant = list(filter(text.may_link, texts))
            meant = [one for one in meant if one.memory.mirror.file] or meant
            if len(meant) == 1:
                for at in holders.places_of(name)(text)[:1]:
                    yield meant[0], name, (at, at + len(name))

    def mentions(self, linked: Mapping[int, Collection[int]]) -> Iterator[Mentioned]:
        """Yield the mentions between memories that have no stated link."""
        for (target, name), places in self._mentions.items():
            unlinked = [source for source in places if source not in linked[target]]
            counts = Counter(map(self._projects.__getitem__, unlinked))
            # A title that many notes link to is a real name, so more unlinked uses are allowed.
            most = max(holders.most_with_name(name), _PER_STATED_LINK * len(linked[target]))
            for source in unlinked:
                count = self._in_scope(counts, source, target)
                if count <= most:
                    yield Mentioned(source, target, *places[source], count)

    def overlaps(self) -> Iterator[Shared]:
        """Yield each pair of memories that name a thing which few others do."""
        for found in self._holders.values():
            counts: Counter[str | None] = Counter()
            for key, count in {key: count for key, _, count in found}.items():
                counts[self._projects[key]] += count
            few = [one for one in found if self._in_scope(counts, one[0], one[0]) <= holders.MOST]
            by_project: dict[str | None, list[tuple[int, Thing, int]]] = defaultdict(list)
            for holder in few:
                by_project[self._projects[holder[0]]].append(holder)
            for project, own in by_project.items():
                pairs = product(own, by_project.get(None, ()) if project else ())
                for (one, mine, _), (other, theirs, _) in chain(combinations(own, 2), pairs):
                    if one != other and mine.is_same(theirs):
                        label = str(max(mine, theirs, key=lambda thing: len(thing.folders)))
                        yield Shared(one, other, label, self._in_scope(counts, one, other))

    def _in_scope(self, counts: Counter[str | None], one: int, other: int) -> int:
        """Add up the counts of the global memories, and of the project of these two."""
        project = self._projects[one] or self._projects[other]
        return counts[None] + (counts[project] if project else 0)


def _words(folded: str) -> list[str]:
    if folded.isascii():
        return folded.translate(_ASCII_TO_SPACES).split()
    return word_pattern(folded).findall(folded)


def _places(text: Text, form: str) -> Iterator[tuple[int, int]]:
    """Yield the first few places where a name stands alone. A line may break at any space."""
    flat = text.flat
    at = flat.find(form)
    for _ in range(holders.PLACES_TRIED):
        if at < 0:
            return
        if mentions.stands_alone(text.whole, at, at + len(form)):
            yield at, at + len(form)
        at = flat.find(form, at + len(form))
