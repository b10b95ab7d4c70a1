"""A memory's implied links. Each is the same whichever of its ends it is asked from."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from lorepath.base.secrets import masked
from lorepath.domain.vocabulary import MENTION, OVERLAP
from lorepath.model import Hop, Node, Relation
from lorepath.search.implied import mentions, things
from lorepath.search.implied.holders import Holders, listed_files
from lorepath.search.implied.mentions import REACH, Mention, Mentions
from lorepath.search.implied.texts import CHARACTERS_READ, Spend, Text, Texts, unlimited
from lorepath.search.implied.things import Thing
from lorepath.search.indexing.other_names import record_number
from lorepath.stores.protocol import NOW, Store

_BEST = 5
# `best` reads only this much of a memory for what it names, so that a long one opens quickly.
_BEST_CHARACTERS = 5_000
_BEST_THINGS = 20
_CHARACTERS_PER_WORK = 3


class ImpliedLink(NamedTuple):
    """An implied link as traversed from `near` to `far`."""

    near: int
    far: int
    kind: str
    # Whether it is `near` that mentions `far`. An overlap is outgoing from both of its ends.
    outgoing: bool
    # How many memories the name or the thing joins, from 2.
    joined: int
    # The thing that both name, or the text with the mention and where that is.
    thing: str = ""
    source: Text | None = None
    place: tuple[int, int] = (0, 0)

    @property
    def commonness(self) -> float:
        """A factor for the hop's weight: 1 if nothing else has the name, up to about 2.7."""
        return 1 + math.log2(self.joined / 2) / 2

    def reversed(self) -> "ImpliedLink":
        outgoing = self.kind == OVERLAP or not self.outgoing
        return self._replace(near=self.far, far=self.near, outgoing=outgoing)

    @property
    def relation(self) -> Relation:
        label = self.source.sentence_at(*self.place) if self.source else masked(self.thing)
        return Relation(self.kind, "out" if self.outgoing else "in", label, label)


class ImpliedLinks:
    """Works out implied links within one snapshot, and remembers them."""

    def __init__(self, store: Store, spend: Spend = unlimited) -> None:
        self._texts = Texts(store, spend)
        self._mentions = Mentions(self._texts)
        self._holders = Holders(self._texts)
        self._known: dict[tuple[int, str, bool], list[ImpliedLink]] = {}

    def of(
        self, keys: Collection[int], hops: Collection[tuple[str, bool]]
    ) -> Iterator[ImpliedLink]:
        """Lazily yield these memories' links. A hop is a kind, and whether it is outgoing."""
        for text in self._texts.read(keys):
            for kind, outgoing in hops:
                if (text.key, kind, outgoing) not in self._known:
                    if kind == OVERLAP:
                        found = self._overlaps(text, self._things_of(text))
                    else:
                        found = self._named_in(text) if outgoing else self._naming(text)
                    self._known[text.key, kind, outgoing] = _rarest_per_memory(found)
                yield from self._known[text.key, kind, outgoing]

    def known_between(self, pairs: Collection[tuple[int, int]]) -> set[ImpliedLink]:
        """Return the links that `of` has already found for these (near, far) pairs."""
        links = [link for known in self._known.values() for link in known]
        both_ways = (one for link in links for one in (link, link.reversed()))
        return {link for link in both_ways if (link.near, link.far) in pairs}

    def mentioned_early_in(self, key: int, characters: int) -> list[ImpliedLink]:
        """Return the mentions within the first `characters` of a memory's text."""
        texts = self._texts.read([key])
        return _rarest_per_memory(one for text in texts for one in self._named_in(text, characters))

    def named_in_question(self, question: str, project: str | None) -> set[int]:
        found = self._mentions.within(Text.of_question(question, project), 0, len(question))
        return {mention.target.key for mention in found}

    def best(self, key: int) -> list[Hop]:
        """Return a memory's best links, leaving out the memories that it has a stated link to."""
        links = []
        for text in self._texts.read([key]):
            links += [*self._named_in(text, _BEST_CHARACTERS), *self._naming(text)]
            links += self._overlaps(text, self._things_of(text)[:_BEST_THINGS])
        shared = Counter(link.far for link in links)
        pairs = {(key, far) for far in shared}
        stated = self._texts.store.links_between(pairs, NOW) if pairs else []
        linked = {end for link in stated for end in link.ends}
        links.sort(key=lambda one: (one.kind != MENTION, one.joined, -shared[one.far], one.far))
        chosen: dict[int, ImpliedLink] = {}
        for link in links:
            if link.far not in linked and len(chosen) < _BEST:
                chosen.setdefault(link.far, link)
        others = self._texts.read(chosen)
        return [Hop(Node.of(other.memory), chosen[other.key].relation) for other in others]

    def _named_in(self, source: Text, most: int = 2 * CHARACTERS_READ) -> Iterator[ImpliedLink]:
        seen = set()
        for mention in self._mentions.within(source, 0, most + REACH):
            target, name = mention.target, mention.name
            if mention.start < most and (target, name) not in seen:
                seen.add((target, name))
                naming = self._holders.of_name(name, target, source.project or target.project)
                if naming and source in naming:
                    yield _link(source, mention, len(naming) + 1)
                elif naming is None and name.startswith(mentions.IN_BRACKETS):
                    # A wiki link counts even if its word is too common to count the holders.
                    yield _link(source, mention, 2)

    def _naming(self, target: Text) -> Iterator[ImpliedLink]:
        for name in mentions.names_of(target):
            for project in self._holders.projects(name, target):
                naming = self._holders.of_name(name, target, project) or {}
                for source, places in naming.items():
                    if (source.project or target.project) == project:
                        found = self._mentions_at(source, places)
                        same = (one for one in found if (one.target, one.name) == (target, name))
                        if mention := next(same, None):
                            yield _link(source, mention, len(naming) + 1).reversed()

    def _mentions_at(self, source: Text, places: list[int]) -> Iterator[Mention]:
        for at in places:
            near = self._mentions.within(source, max(0, at - REACH), at + REACH)
            yield from (mention for mention in near if mention.start <= at < mention.end)

    def _things_of(self, text: Text) -> list[Thing]:
        self._texts.spend(len(text.whole) // _CHARACTERS_PER_WORK)
        return list(dict.fromkeys([*listed_files(text), *things.in_text(text.masked)]))

    def _overlaps(self, text: Text, own: Iterable[Thing]) -> Iterator[ImpliedLink]:
        for thing in own:
            for project in self._holders.projects(thing.name, text):
                naming = self._holders.of_thing(thing, project)
                if text not in naming:
                    continue
                for other, spellings in naming.items():
                    same = [one for one in spellings if one.is_same(thing)]
                    if other is text or _is_number_of_both(thing, text, other):
                        continue
                    if same and (text.project or other.project) == project:
                        label = str(max([thing, *same], key=lambda one: (len(one.folders), one)))
                        yield ImpliedLink(text.key, other.key, OVERLAP, True, len(naming), label)


def _is_number_of_both(thing: Thing, *texts: Text) -> bool:
    """Whether two files were given the same record number, which is a mistake, not a link."""
    return all(
        text.memory.mirror.file and record_number(text.memory) == thing.name for text in texts
    )


def _link(source: Text, mention: Mention, joined: int) -> ImpliedLink:
    place = (mention.start, mention.end)
    return ImpliedLink(source.key, mention.target.key, MENTION, True, joined, "", source, place)


def _rarest_per_memory(links: Iterable[ImpliedLink]) -> list[ImpliedLink]:
    rarest_last = sorted(links, key=lambda one: (one.joined, one.thing, one.place), reverse=True)
    return sorted({one.far: one for one in rarest_last}.values(), key=lambda one: one.far)
