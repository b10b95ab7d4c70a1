"""A memory's implied links. Each is the same whichever of its ends it is asked from."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeVar

from lorepath.base import sentences
from lorepath.base.folding import fold_in_place
from lorepath.base.secrets import masked
from lorepath.domain.vocabulary import MENTION, OVERLAP
from lorepath.model import Hop, Node, Relation
from lorepath.search import ids
from lorepath.search.implied import mentions, things
from lorepath.search.implied.mentions import REACH, Mention, Mentions
from lorepath.search.implied.texts import CHARACTERS_READ, Spend, Text, Texts, unlimited
from lorepath.search.implied.things import Thing
from lorepath.search.indexing.other_names import RECORD_NUMBER
from lorepath.stores.protocol import NOW, Store

# Whatever more memories than this name connects nothing.
MOST_NAMING = 20

# How many of a name's places in one text are looked at.
_PLACES_TRIED = 10
_PLACE_WORK = 10
_BEST = 5
# `best` reads only this much of a memory for what it names, so that a long one opens quickly.
_GLANCED_AT = 10_000
_THINGS_GLANCED_AT = 50

Place = TypeVar("Place")


class ImpliedLink(NamedTuple):
    """An implied link as traversed from `near` to `far`."""

    near: int
    far: int
    kind: str
    # Whether it is `near` that mentions `far`. An overlap is outgoing from both of its ends.
    outgoing: bool
    # The sentence with the mention, or the thing that both name.
    label: str
    # How many memories the name or the thing joins, from 2.
    joined: int

    @property
    def commonness(self) -> float:
        """A factor for the hop's weight: 1 if nothing else has the name, up to about 2.7."""
        return 1 + math.log2(self.joined / 2) / 2

    def reversed(self) -> "ImpliedLink":
        outgoing = self.kind == OVERLAP or not self.outgoing
        return self._replace(near=self.far, far=self.near, outgoing=outgoing)

    @property
    def relation(self) -> Relation:
        return Relation(self.kind, "out" if self.outgoing else "in", self.label, self.label)


class ImpliedLinks:
    """Works out implied links within one snapshot, and remembers them."""

    def __init__(self, store: Store, spend: Spend = unlimited) -> None:
        self._texts = Texts(store, spend)
        self._mentions = Mentions(self._texts)
        self._known: dict[tuple[int, str, bool], list[ImpliedLink]] = {}
        self._naming: dict[tuple[str, str | None], dict[Text, list[int]] | None] = {}

    def of(self, keys: Collection[int], kind: str, *, outgoing: bool) -> Iterator[ImpliedLink]:
        """Yield these memories' links of one kind and direction."""
        for text in self._texts.read(keys):
            known = (text.key, kind, outgoing or kind == OVERLAP)
            if known not in self._known:
                if kind == OVERLAP:
                    found = self._overlaps(text, _things_of(text))
                else:
                    found = self._named_in(text) if outgoing else self._naming_it(text)
                self._known[known] = _rarest_per_memory(found)
            yield from self._known[known]

    def known_between(self, pairs: Collection[tuple[int, int]]) -> set[ImpliedLink]:
        """Return the links from the first to the second of a pair that `of` has come across."""
        links = [link for known in self._known.values() for link in known]
        both_ways = (one for link in links for one in (link, link.reversed()))
        return {link for link in both_ways if (link.near, link.far) in pairs}

    def mentioned_early_in(self, key: int, characters: int) -> list[ImpliedLink]:
        """Return the mentions that a memory makes in its first so many characters."""
        texts = self._texts.read([key])
        return _rarest_per_memory(one for text in texts for one in self._named_in(text, characters))

    def named_in_question(self, question: str, project: str | None) -> set[int]:
        found = self._mentions.within(Text.of_question(question, project), 0, len(question))
        return {mention.target.key for mention in found}

    def best(self, key: int) -> list[Hop]:
        """Return a memory's best links, leaving out the memories that it has a stated link to."""
        store = self._texts.store
        links = []
        for text in self._texts.read([key]):
            links += [*self._named_in(text, _GLANCED_AT), *self._naming_it(text)]
            links += self._overlaps(text, _things_of(text)[:_THINGS_GLANCED_AT])
        shared = Counter(link.far for link in links)
        stated = links and store.links_between({(key, far) for far in shared}, NOW)
        linked = {end for link in stated or () for end in link.ends}
        links.sort(
            key=lambda link: (link.kind != MENTION, link.joined, -shared[link.far], link.far)
        )
        chosen: dict[int, ImpliedLink] = {}
        for link in links:
            if link.far not in linked and len(chosen) < _BEST:
                chosen.setdefault(link.far, link)
        return [
            Hop(Node.of(far.memory), chosen[far.key].relation) for far in self._texts.read(chosen)
        ]

    # Mentions

    def _named_in(
        self, source: Text, characters: int = 2 * CHARACTERS_READ
    ) -> Iterator[ImpliedLink]:
        seen = set()
        for mention in self._mentions.within(source, 0, characters + REACH):
            if mention.start < characters and (mention.target, mention.name) not in seen:
                seen.add((mention.target, mention.name))
                naming = self._with_name(mention.name, mention.target, source.project)
                # Brackets make a link even of a word that is in too many memories to look through.
                if naming is None and mention.name.startswith("[["):
                    naming = {source: []}
                if naming and source in naming:
                    yield from _mention_link(source, mention, naming, outgoing=True)

    def _naming_it(self, target: Text) -> Iterator[ImpliedLink]:
        for name in mentions.names_of(target):
            naming = self._with_name(name, target, None) or {}
            for source, places in naming.items():
                if _joined(source, target, naming) > MOST_NAMING:
                    continue
                for at in places:
                    near = self._mentions.within(source, max(0, at - REACH), at + 2 * REACH)
                    same = [one for one in near if (one.target, one.name) == (target, name)]
                    if same:
                        yield from _mention_link(source, same[0], naming, outgoing=False)
                        break

    def _with_name(
        self, name: str, target: Text, project: str | None
    ) -> dict[Text, list[int]] | None:
        """Return where other memories have this name of the target. None if it can't be known."""
        known = (f"{target.key} {name}", target.project or project)
        if known not in self._naming:
            keys = self._texts.candidates(name)
            others = [key for key in keys or () if key != target.key]
            found = self._holders(others, known[1], _places_of(name)) if others else {}
            self._naming[known] = None if keys is None else found
        return self._naming[known]

    def _holders(
        self, keys: list[int], project: str | None, places_in: Callable[[Text], list[Place]]
    ) -> dict[Text, list[Place]]:
        """Return those that have a name and may link to a memory of `project`; none if too many."""
        found = {}
        count = 0
        for text in self._texts.read(keys):
            if project and text.project not in (project, None):
                continue
            self._texts.spend(_PLACE_WORK + len(text.memory.content) // 100)
            if places := places_in(text):
                found[text] = places
                count += text.project in (project, None)
                if count > MOST_NAMING:
                    return {}
        return found

    # Overlaps

    def _overlaps(self, text: Text, own: Iterable[Thing]) -> Iterator[ImpliedLink]:
        for thing in own:
            keys = self._texts.candidates(thing.name) or []
            others = [key for key in keys if key != text.key]
            naming = self._holders(others, text.project, partial(_spellings_in, thing))
            for other, spellings in naming.items():
                joined = _joined(text, other, [text, *naming])
                same = [one for one in spellings if one.is_same(thing)]
                if same and joined <= MOST_NAMING:
                    label = str(max([thing, *same], key=lambda one: (len(one.folders), one)))
                    yield ImpliedLink(text.key, other.key, OVERLAP, True, label, joined)


def _joined(one: Text, other: Text, naming: Iterable[Text]) -> int:
    """Count those of `naming` that are global, or in the project of the two ends of a link."""
    return sum(text.project in (one.project or other.project, None) for text in naming)


def _mention_link(
    source: Text, mention: Mention, naming: Iterable[Text], *, outgoing: bool
) -> Iterator[ImpliedLink]:
    ends = (source.key, mention.target.key) if outgoing else (mention.target.key, source.key)
    sentence = sentences.around(source.whole, mention.start, mention.end)
    yield ImpliedLink(
        *ends, MENTION, outgoing, sentence, 1 + _joined(source, mention.target, naming)
    )


def _rarest_per_memory(links: Iterable[ImpliedLink]) -> list[ImpliedLink]:
    by_far = {
        one.far: one for one in sorted(links, key=lambda one: (one.joined, one.label), reverse=True)
    }
    return sorted(by_far.values())


def _places_of(name: str) -> Callable[[Text], list[int]]:
    """Return a function that finds the first few places where a text has this name."""
    is_prefix = name.startswith("[[") or ids.is_uuid_prefix(name)
    words = map(re.escape, fold_in_place(name).split())
    pattern = r"\s+".join(words) + (r"\s*[\]|#]" if name.startswith("[[") else "")
    if number := RECORD_NUMBER.fullmatch(name):
        is_prefix = True
        pattern = rf"{name.partition('-')[0].lower()}[-_ ]?#?0*{int(number[3])}(?!\d)"
    needle = max(re.findall(r"[^\W_]+", fold_in_place(name.partition("-")[0])), key=len, default="")

    def places_in(text: Text) -> list[int]:
        if needle not in text.folded or (name.startswith("[[") and "[[" not in text.folded):
            return []
        found = re.finditer(pattern, text.folded)
        alone = (
            one for one in found if is_prefix or mentions.stands_alone(text.whole, *one.span())
        )
        return [one.start() for one in islice(alone, _PLACES_TRIED)]

    return places_in


def _listed_files(text: Text) -> Iterator[Thing]:
    return filter(None, map(things.file, map(masked, text.memory.files)))


def _things_of(text: Text) -> list[Thing]:
    return list(dict.fromkeys([*_listed_files(text), *things.in_text(text.whole)]))


def _spellings_in(thing: Thing, text: Text) -> list[Thing]:
    """Return the things in a text that have this one's name. It reads only the chunks with that."""
    found = list(_listed_files(text))
    whole, needle = text.whole, thing.needle
    at = whole.find(needle)
    while at >= 0:
        before = re.split(r"\s", whole[max(0, at - 2 * REACH) : at])[-1]
        rest = whole[at : at + 2 * REACH].split(None, 1)[0]
        found += things.in_chunk(before + rest)
        at = whole.find(needle, at + len(rest))
    return [one for one in dict.fromkeys(found) if one.name == thing.name]
