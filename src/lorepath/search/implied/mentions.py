"""Finding the memories that a stretch of text names.

A title's fingerprint begins with a hash of its first two words. So the store is asked which words
of the text can open a title, and then which of the runs of words from there are titles. The outcome
at one place depends only on the words near it.
"""

import re
import zlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import chain, pairwise
from operator import itemgetter
from typing import NamedTuple

from lorepath.base.batches import batched
from lorepath.base.folding import fold, word_pattern
from lorepath.base.patterns import regex
from lorepath.base.text import is_word_character, remembering
from lorepath.domain.hashes import (
    CONTENT_BITS,
    TITLE_BITS,
    extended,
    opening_hash,
    opening_of,
    title_fingerprints,
    title_form,
    title_hash,
)
from lorepath.search import ids
from lorepath.search.implied import everyday
from lorepath.search.implied.texts import QUERY_WORK, Text, Texts
from lorepath.search.indexing import other_names

# The most characters that a mention, with any longer name around it, can span.
REACH = 200

MOST_WORDS = 16
# The prefix of a name that stands for its `[[wiki link]]` form. No stored text has this character.
IN_BRACKETS = "\0"
# A title that this many memories in the store share is never a mention.
MOST_NAMESAKES = 100
_MOST_IDS = 100
_HASHES_PER_QUERY = 20_000
_TERMS_PER_QUERY = 500
_SHORT_ID = 8
_WORD_WORK = 6
_RUN_WORK = 50

WIKI_LINK = regex(r"\[\[([^\[\]|\n]{1,500})(?:\|[^\[\]\n]{0,500})?\]\]")
_NUMBER = regex(rf"(?<![\w-]){other_names.RECORD_NUMBER.pattern}(?!\w|\.\d)")
_ID_LIKE = regex(r"(?<![\w.-])\w[\w-]{3,99}(?:\.\d+)*(?![\w-])")
# An id that can't be mistaken for a word: it has a letter, and a digit or two hyphens.
_PLAINLY_AN_ID = regex(r"(?=.*[^\W\d_])(?:.*\d|.*-.*-)")
_JOINERS = "-_./\\@&="
_MARKS = 3
_OPENERS = regex(r"[^\w\s]+\Z")
_CLOSERS = regex(rf"[^\w\s,;:]{{1,{_MARKS}}}")
_SPACE = regex(r"\s+")


class Mention(NamedTuple):
    start: int
    end: int
    target: Text
    # The target's name that is used, as `names_of` has it.
    name: str


def names_of(text: Text) -> list[str]:
    """Return every name by which a text can mention this memory."""
    memory = text.memory
    titles = [memory.title, *other_names.of(memory)]
    names = [title for title in titles if everyday.is_name(title, title)]
    names += [IN_BRACKETS + title for title in titles]
    names += filter(None, map(id_name, [memory.id, *(memory.took_in or ())]))
    names += filter(None, [other_names.record_number(memory)])
    return list(dict.fromkeys(names))


def id_name(id: str) -> str | None:
    if ids.is_uuid_prefix(id):
        return id[:_SHORT_ID]
    return id if _PLAINLY_AN_ID.match(id) else None


def span_around(spans: list[tuple[int, int]], start: int, end: int) -> tuple[int, int] | None:
    """Return the one of these sorted, disjoint spans that contains `start` to `end`, if any."""
    at = bisect_right(spans, start, key=itemgetter(0)) - 1
    return spans[at] if at >= 0 and end <= spans[at][1] else None


def stands_alone(text: str, start: int, end: int) -> bool:
    """Whether `text[start:end]` is no part of a longer word, path or address."""
    before, after = text[max(0, start - 2) : start + 1][::-1], text[end - 1 : end + 2]
    return not (start and _continues(before)) and not _continues(after)


def _continues(edge: str) -> bool:
    """Whether a word goes on past the first of these characters."""
    beyond = edge[2:] if edge[1:2] in _JOINERS else edge[1:2]
    if not beyond or not is_word_character(beyond) or not is_word_character(edge[0]):
        return False
    pair = edge[0] + beyond
    return len(word_pattern(pair).findall(pair)) < 2


_form = remembering(title_form)


def _openings(words: list[re.Match[str]]) -> dict[int, list[int]]:
    """Map the `opening_hash` of each word, and of each pair, to the words' positions."""
    forms = [_form(word[0]) for word in words]
    positions = defaultdict(list)
    for at, opening in chain(enumerate(forms), enumerate(map(" ".join, pairwise(forms)))):
        positions[opening].append(at)
    by_hash: dict[int, list[int]] = defaultdict(list)
    for opening, found in positions.items():
        by_hash[opening_hash(opening)] += found
    return by_hash


def _runs(text: str, words: list[re.Match[str]]) -> Iterator[tuple[int, int, int]]:
    """Yield the start, the end and the CRC-32 of each title's form that these words may begin with.

    A title may have punctuation at either end, but no blank line.
    """
    first = words[0].start()
    is_opened = first and text[first - 1] != " "
    openers = _OPENERS.search(text, max(0, first - _MARKS), first) if is_opened else None
    for start in range(openers.start() if openers else first, first + 1):
        crc, end = 0, start
        for word in words:
            between = text[end : word.start()]
            if between not in ("", " "):
                if between.count("\n") > 1 or len(between) > REACH // 4:
                    break
                between = fold(_SPACE.sub(" ", between))
            crc, end = zlib.crc32((between + _form(word[0])).encode(), crc), word.end()
            yield start, end, crc
            if text[end : end + 1] != " " and (closers := _CLOSERS.match(text, end)):
                for last in range(end + 1, closers.end() + 1):
                    yield start, last, zlib.crc32(fold(text[end:last]).encode(), crc)


class Mentions:
    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._store = texts.store
        self._titled: dict[str, list[Text]] = {}

    def within(self, source: Text, start: int, end: int) -> list[Mention]:
        """Return the mentions of other memories in `source.whole[start:end]`, in their order."""
        text = source.whole
        by_name = self._names(source, start, end)
        found = [*self._wiki_links(source, start, end), *self._ids(source, start, end)]
        found += self._numbers(source, start, end)
        # A name inside a longer one is no mention, even if several memories have the longer one.
        reached = 0
        # Nor is a name that is only a part of a wiki link's target.
        bracketed = [link.span(1) for link in WIKI_LINK.finditer(text, start, end)]
        for first, last in sorted(by_name, key=lambda place: (place[0], -place[1])):
            others = [one for one in by_name[first, last] if one[0] is not source]
            if last <= reached or not others:
                continue
            reached = last
            if span_around(bracketed, first, last) not in (None, (first, last)):
                continue
            (target, name), *rivals = by_name[first, last]
            if not rivals and everyday.is_name(text[first:last], name):
                found.append(Mention(first, last, target, name))
        found = [one for one in found if one.target is not source and source.may_link(one.target)]
        return sorted(found, key=lambda one: one.start)

    def _names(
        self, source: Text, start: int, end: int
    ) -> dict[tuple[int, int], list[tuple[Text, str]]]:
        """Map each place to the memories with that title or, if none has, that other name."""
        text = source.whole
        words = list(word_pattern(text).finditer(text, start, end))
        openings = _openings(words)
        self._texts.spend(_WORD_WORK * len(words))
        others = self._with_other_names(source, openings)
        known = set(map(title_hash, others))
        places = defaultdict(list)
        opened = self._known(openings, TITLE_BITS + CONTENT_BITS)
        for opening in {*opened, *map(opening_of, others)}.intersection(openings):
            for at in openings[opening]:
                self._texts.spend(_RUN_WORK)
                for first, last, crc in _runs(text, words[at : at + MOST_WORDS]):
                    places[extended(opening, crc)].append((first, last))
        known.update(self._known(places, CONTENT_BITS))
        by_place = {}
        for first, last in (place for hash in known for place in places[hash]):
            written = text[first:last]
            if stands_alone(text, first, last) and everyday.is_name(written, written):
                named = self._with_title(source, written) or others.get(title_form(written))
                if named:
                    by_place[first, last] = named
        return by_place

    def _known(self, prefixes: Collection[int], bits: int) -> Iterator[int]:
        for batch in batched(prefixes, _HASHES_PER_QUERY):
            self._texts.spend(QUERY_WORK)
            yield from self._store.known_fingerprints(batch, bits)

    def _with_title(self, source: Text, title: str) -> list[tuple[Text, str]]:
        form = title_form(title)
        if form not in self._titled:
            self._texts.spend(QUERY_WORK)
            keys = self._store.fingerprinted(title_fingerprints(title), MOST_NAMESAKES)
            texts = self._texts.read(keys) if len(keys) < MOST_NAMESAKES else ()
            self._titled[form] = [one for one in texts if title_form(one.memory.title) == form]
        return [(one, one.memory.title) for one in self._titled[form] if source.may_link(one)]

    @cached_property
    def _has_other_names(self) -> bool:
        return self._texts.with_terms([other_names.HAS_ANY], limit=1) is None

    def _with_hidden_terms(self, source: Text, terms: Collection[str]) -> Iterator[Text]:
        for batch in batched(terms, _TERMS_PER_QUERY):
            keys = sorted(self._texts.with_terms(batch) or ())
            yield from filter(source.may_link, self._texts.read(keys))

    def _with_other_names(
        self, source: Text, openings: Collection[int]
    ) -> dict[str, list[tuple[Text, str]]]:
        """Return the memories that have another name with one of these openings, by name."""
        if not self._has_other_names:
            return {}
        by_form: dict[str, dict[Text, str]] = defaultdict(dict)
        for text in self._with_hidden_terms(source, list(map(other_names.term, openings))):
            for name in other_names.of(text.memory):
                by_form[title_form(name)][text] = name
        return {form: list(names.items()) for form, names in by_form.items()}

    def _wiki_links(self, source: Text, start: int, end: int) -> Iterator[Mention]:
        for link in WIKI_LINK.finditer(source.whole, start, end):
            for title in dict.fromkeys([link[1], link[1].partition("#")[0]]):
                others = self._with_other_names(source, [opening_of(title_form(title))])
                named = self._with_title(source, title) or others.get(title_form(title), [])
                if len(named) == 1:
                    yield Mention(*link.span(), named[0][0], IN_BRACKETS + named[0][1])
                    break

    def _numbers(self, source: Text, start: int, end: int) -> Iterator[Mention]:
        if not self._has_other_names:
            return
        for found in _NUMBER.finditer(source.set_apart, start, end):
            number = other_names.number_form(found)
            terms = [other_names.term_of(number)]
            texts = self._with_hidden_terms(source, terms)
            named = [one for one in texts if other_names.record_number(one.memory) == number]
            # A decision record outranks the memories whose titles merely begin with its number.
            named = [one for one in named if one.memory.mirror.file] or named
            if len(named) == 1:
                yield Mention(*found.span(), named[0], number)

    def _ids(self, source: Text, start: int, end: int) -> Iterator[Mention]:
        places: dict[str, tuple[int, int]] = {}
        for found in _ID_LIKE.finditer(source.set_apart, start, end):
            if not (found[0].isalpha() and len(found[0]) != _SHORT_ID) and id_name(found[0]):
                places.setdefault(found[0], found.span())
        if not places:
            return
        prefixes = list(filter(ids.is_uuid_prefix, places))[:_MOST_IDS]
        self._texts.spend(QUERY_WORK * (1 + len(prefixes)) + len(places))
        refs = self._store.find(places)
        for prefix in prefixes:
            if prefix not in refs and len(begun := ids.with_prefix(self._store, prefix)) == 1:
                refs[prefix] = begun[0]
        for written, ref in refs.items():
            live = ids.after_merges(self._store, ref)
            for target in self._texts.read([live.key] if live else []):
                yield Mention(*places[written], target, id_name(ref.id) or written)
