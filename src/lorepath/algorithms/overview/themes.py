"""Themes, their names, and the memories that bridge them."""

import math
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from lorepath.algorithms.overview import grouping
from lorepath.algorithms.overview.network import Network
from lorepath.base.folding import word_pattern
from lorepath.base.secrets import masked
from lorepath.base.text import one_line, remembering
from lorepath.results import Bridge, Join, Theme
from lorepath.search.indexing.stems import stem
from lorepath.search.question import STOP_WORDS

_CENTRAL = 3
_NAME = 60
_NAME_WORDS = 3
# A central memory names its theme if it is linked with this share of the others.
_CENTRE_SHARE = 0.5
_TITLES_READ = 200
_TITLE_CHARACTERS_READ = 200
# A title such as "Chapter 7" is told apart by what it is a part of.
_NUMBERED = re.compile(r"(?:\w+ )?[\d.-]+")
_WORD_SHARE = 0.15
# The edge weights of implied links, which are divided by how many memories share the name or thing.
_MENTION_WEIGHT, _OVERLAP_WEIGHT = 40, 20
# Most titles of work begin with one of these.
_GENERIC_WORDS = "add create empty fix implement new note per py untitled update use write"
_GENERIC = frozenset(map(stem, _GENERIC_WORDS.split()))


class Crossing(NamedTuple):
    """A memory's links into another theme. Themes are given by their positions."""

    key: int
    own: int
    other: int
    links: int
    # A good bridge has many links on both sides.
    strength: int


class Themes:
    def __init__(self, network: Network) -> None:
        self._network = network
        network.progress("Finding themes", 0, None)
        groups = self._with_unlinked(self._by_stated_links())
        for group in groups:
            group.sort(key=self._centrality)
        # The largest first, but an outline's leaves don't count. Each has its most central first.
        self.members = sorted(groups, key=self.rank)
        self._theme_of = {key: at for at, group in enumerate(self.members) for key in group}
        self._names: dict[int, str] = {}

    def rank(self, group: list[int]) -> tuple[int, int, int, int, int]:
        """Return a sort key that changes in other themes don't affect, as a cursor needs."""
        network = self._network
        core = sum(key not in network.leaves for key in group)
        first = min(group, key=network.places.__getitem__)
        memory = network.texts[first].memory
        title, id = zlib.crc32(memory.title.encode()), zlib.crc32(memory.id.encode())
        return -core, -len(group), title, id, first

    # Groups

    def _by_stated_links(self) -> list[list[int]]:
        network = self._network
        keys, places = list(network.texts), network.places
        weights = {
            places[key]: dict.fromkeys(map(places.__getitem__, others), 1.0)
            for key, others in network.neighbours.items()
            if others
        }
        return [[keys[place] for place in group] for group in grouping.groups(weights)]

    def _with_unlinked(self, stated: list[list[int]]) -> list[list[int]]:
        """Let the memories with no stated link join a theme, or form one, by implied links."""
        network = self._network
        keys, places = list(network.texts), network.places
        # A theme is one node here, which is numbered after the memories.
        nodes = {key: len(keys) + at for at, group in enumerate(stated) for key in group}
        weights: dict[int, Counter[int]] = defaultdict(Counter)
        for one, other, weight in self._implied:
            first, second = (nodes.get(key, places[key]) for key in (one, other))
            weights[first][second] += weight
            weights[second][first] += weight
        groups = [list(group) for group in stated]
        for group in grouping.groups(weights):
            loose = [node for node in group if node < len(keys)]
            themes = [node for node in group if node >= len(keys)]
            if not themes:
                groups.append([keys[node] for node in loose])
                continue
            usual = max(themes, key=lambda theme: sum(weights[theme][node] for node in loose))
            for node in loose:
                ties = {theme: tie for theme, tie in weights[node].items() if theme >= len(keys)}
                theme = max(sorted(ties), key=ties.__getitem__, default=usual)
                groups[theme - len(keys)].append(keys[node])
        return [group for group in groups if len(group) > 1]

    @cached_property
    def _implied(self) -> list[tuple[int, int, int]]:
        """The implied links of the memories with no stated one, with weights. Rarer is heavier."""
        neighbours = self._network.neighbours
        if all(neighbours.values()):
            return []
        census = self._network.census
        mentions, overlaps = census.mentions(neighbours), census.overlaps()
        links = chain(
            ((one.source, one.target, _MENTION_WEIGHT // one.unlinked) for one in mentions),
            ((one.one, one.other, _OVERLAP_WEIGHT // (one.holders - 1)) for one in overlaps),
        )
        return [
            (a, b, max(1, weight))
            for a, b, weight in links
            if not (neighbours[a] and neighbours[b])
        ]

    @cached_property
    def _implied_degrees(self) -> Counter[int]:
        pairs = {frozenset(link[:2]) for link in self._implied}
        return Counter(chain.from_iterable(pairs))

    def _centrality(self, key: int) -> tuple[int, ...]:
        network = self._network
        links = network.degrees[key], len(network.neighbours[key]), self._implied_degrees[key]
        return key in network.leaves, *(-count for count in links), network.places[key]

    # Names

    def theme(self, at: int, *, with_members: bool) -> Theme:
        network, group = self._network, self.members[at]
        central = [network.entry(key) for key in group[:_CENTRAL] if key not in network.leaves]
        members = [network.texts[key].memory.id for key in group] if with_members else None
        return Theme(at + 1, self.name(at), len(group), central, members)

    def name(self, at: int) -> str:
        if at not in self._names:
            self._names[at] = one_line(self._name(self.members[at]), _NAME)
        return self._names[at]

    def _name(self, group: list[int]) -> str:
        network = self._network
        centre = self._with_its_whole(group[0])
        core = [key for key in group if key not in network.leaves]
        reach = len(network.neighbours[group[0]].intersection(core))
        if reach >= _CENTRE_SHARE * (len(core) - 1):
            return centre
        words = self._distinctive_words(core[:_TITLES_READ])
        if len(words) > 1 and not (network.leaves and network.leaves.intersection(group)):
            return ", ".join(words)
        second = network.entry(group[1]).title
        is_peer = network.degrees[group[1]] + 1 >= network.degrees[group[0]]
        is_shared = is_peer and second not in centre and not _NUMBERED.fullmatch(second)
        return f"{centre}, {second}" if is_shared and len(centre + second) < _NAME else centre

    def _with_its_whole(self, key: int) -> str:
        network = self._network
        title = network.entry(key).title
        if _NUMBERED.fullmatch(title):
            for other in sorted(network.core_neighbours[key], key=self._centrality):
                if not _NUMBERED.fullmatch(whole := network.entry(other).title):
                    return f"{title}, {whole}"
        return title

    def _distinctive_words(self, keys: list[int]) -> list[str]:
        """Return the words of these memories' titles and tags that few other memories have."""
        counts: Counter[str] = Counter()
        spellings: dict[str, str] = {}
        for words in map(self._words, keys):
            counts.update(words.keys())
            spellings = words | spellings
        everywhere = self._word_counts
        scores = {
            word: count * count / everywhere[word] * math.log(self._size / everywhere[word])
            for word, count in counts.items()
            if count >= max(2, _WORD_SHARE * len(keys))
        }
        best = sorted(scores, key=lambda word: (-scores[word], word))[:_NAME_WORDS]
        return [spellings[word] for word in best if scores[word] >= scores[best[0]] / 4]

    @cached_property
    def _size(self) -> int:
        return 1 + len(self._network.texts) - len(self._network.leaves)

    @cached_property
    def _word_counts(self) -> Counter[str]:
        core = self._network.texts.keys() - self._network.leaves
        return Counter(chain.from_iterable(map(self._words, core)))

    def _words(self, key: int) -> dict[str, str]:
        """Map the stems of a memory's title and tags to their spellings."""
        memory = self._network.texts[key].memory
        text = masked(" ".join([one_line(memory.title, _TITLE_CHARACTERS_READ), *memory.tags]))
        words = (word for word in word_pattern(text).findall(text) if len(word) > 1)
        keywords = (word for word in words if not word.isdigit() and word.lower() not in STOP_WORDS)
        return {root: word for word in keywords if (root := _stem(word)) not in _GENERIC}

    # Bridges

    @cached_property
    def crossings(self) -> list[Crossing]:
        return list(self._crossings())

    def _crossings(self) -> Iterator[Crossing]:
        network, theme_of = self._network, self._theme_of
        for key, neighbours in network.core_neighbours.items():
            if neighbours:
                own, counts = theme_of[key], Counter(map(theme_of.__getitem__, neighbours))
                at_home = counts.pop(own, 0)
                for other, links in counts.items():
                    yield Crossing(key, own, other, links, links * min(links, at_home))

    def best_crossings(self) -> dict[int, Crossing]:
        """Return each bridge's best crossing, by key."""
        best: dict[int, Crossing] = {}
        for crossing in self.crossings:
            other = best.get(crossing.key)
            if not other or (crossing.strength, -crossing.other) > (other.strength, -other.other):
                best[crossing.key] = crossing
        return best

    def bridge(self, crossing: Crossing) -> Bridge:
        entry, ends = self._network.entry(crossing.key), (crossing.own, crossing.other)
        return Bridge(entry.id, entry.title, list(map(self.name, ends)), [at + 1 for at in ends])

    def joins(self, count: int) -> list[Join]:
        """Return the edges between the first `count` themes."""
        by_pair: dict[tuple[int, int], list[Crossing]] = defaultdict(list)
        for one in self.crossings:
            if one.own < count and one.other < count:
                by_pair[min(one.own, one.other), max(one.own, one.other)].append(one)
        joins = []
        for pair, crossings in sorted(by_pair.items()):
            best = min(crossings, key=lambda one: (-one.strength, self._network.places[one.key]))
            links = sum(one.links for one in crossings if one.own == pair[0])
            joins.append(Join([at + 1 for at in pair], links, self._network.entry(best.key)))
        return joins


_stem = remembering(lambda word: stem(word.lower()))
