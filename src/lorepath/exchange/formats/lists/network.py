"""Named nodes and the links between them, as any list gives them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from lorepath.base import times
from lorepath.base.batches import batched
from lorepath.base.text import caseless, quoted, storable
from lorepath.domain import vocabulary
from lorepath.domain.records import Identity, LinkRecord, Ref, Row
from lorepath.domain.vocabulary import MIRRORED_TYPES
from lorepath.errors import ValidationError
from lorepath.exchange.formats.lists.facts import (
    Facts,
    link_of,
    memory_of,
    take_is_undirected,
    take_type,
    title_of,
)
from lorepath.exchange.formats.lists.headings import bare
from lorepath.exchange.formats.source import Options, RowSource
from lorepath.exchange.reconcile import Policy, tally
from lorepath.model import ImportReport
from lorepath.stores import rows
from lorepath.stores.protocol import Store

# The ids that yEd, igraph, TinkerPop and networkx count out.
NUMBERED = re.compile(r"(?:n|v|node)?\d+(?:::n\d+)*")
# No other graph has such an id, whatever its title has become.
_UUID = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)


def refuse_other_graph(store: Store, titles: Mapping[str, str]) -> None:
    """Raise if one of these ids is here as a memory that has never had the title given for it."""
    for ids in batched([id for id in titles if not _UUID.fullmatch(id)], rows.BATCH):
        others = [ref for ref in store.find(ids).values() if _differs(ref, titles[ref.id])]
        revisions = store.revisions([ref.key for ref in others])
        for ref in others:
            earlier = (old.fields.get("title", "") for old in revisions.get(ref.key, []))
            if _form(titles[ref.id]) not in map(_form, earlier):
                raise ValidationError(
                    f"The id {quoted(ref.id)} is {quoted(titles[ref.id])} in this file, but "
                    f"{quoted(ref.title)} in the store, so two graphs would be mixed. Import the "
                    "file into a store of its own with --db, or give its nodes other ids. If the "
                    "two are one thing, give them the same title first."
                )


def _differs(ref: Ref, title: str) -> bool:
    """Whether a memory is titled otherwise. One that is only a name has no title to differ."""
    is_only_a_name = ref.title == ref.id and not NUMBERED.fullmatch(ref.id)
    if is_only_a_name or ref.type in MIRRORED_TYPES:
        return False
    return _form(ref.title) != _form(title)


def _form(title: str) -> str:
    return " ".join(caseless(title).split())


def links_from(store: Store, ids: Collection[str]) -> set[tuple[str, str, str]]:
    """The source, target and type of each link that leaves these memories, or once did."""
    found: set[tuple[str, str, str]] = set()
    for batch in batched(ids, rows.BATCH):
        links = store.links(rows.keys_of(store, batch), "history", outgoing_only=True)
        found.update((link.from_id, link.to_id, link.type) for link in links)
    return found


def in_several_cases(store: Store, names: Collection[str]) -> list[list[str]]:
    """The groups of live memories whose ids are one of these names in different letter cases."""
    forms = set(map(caseless, names))
    groups = defaultdict(list)
    for keys in rows.key_batches(store):
        for ref in store.refs(keys).values():
            if not ref.deleted and caseless(ref.id) in forms:
                groups[caseless(ref.id)].append(ref.id)
    return [sorted(ids) for ids in groups.values() if len(ids) > 1]


_DIRECTED_TYPE = "LINKS_TO"
_UNDIRECTED_TYPE = "RELATED_TO"
_FIELD = vocabulary.imported_type("field")
_NAMED = 5


class Edge(NamedTuple):
    """A link as the file has it."""

    source: str
    target: str
    # Empty if it has none of its own.
    type: str
    is_undirected: bool
    facts: Facts


@dataclass
class Network:
    """A source that only adds. Each node's name is its id."""

    nodes: dict[str, Facts] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    # The titles that the file gives its ids. An id that is here under another is another graph's.
    titles: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add_node(self, name: str, facts: Facts) -> None:
        self.nodes[name] = facts | self.nodes.get(name, {})
        # A mirror's node has the same id in every store, and is renamed without a revision.
        if (title := title_of(facts)) and facts.get("type") not in vocabulary.MIRRORED_TYPES:
            self.titles.setdefault(storable(name), title)

    def add_link(
        self, source: str, target: str, facts: Facts, *, is_undirected: bool = False
    ) -> None:
        self.nodes.setdefault(source, {})
        self.nodes.setdefault(target, {})
        is_undirected = take_is_undirected(facts) or is_undirected
        self.edges.append(Edge(source, target, take_type(facts), is_undirected, facts))

    def leave_out(self, reason: str, place: str) -> None:
        tally(self.left_out, {reason: 1})
        if self.left_out[reason] <= _NAMED:
            self.notes.append(f"Left out {place}.")

    def check(self) -> None:
        """Do nothing: the whole file has been read, so any fault has been raised already."""

    def write_to(self, store: Store, options: Options) -> ImportReport:
        refuse_other_graph(store, self.titles)
        edges, mirrored = self._without_mirrored(store)
        links, directed = _links(edges, options.link_type)
        source = RowSource(
            lambda: self._rows(links),
            Policy(),
            total=len(self.nodes) + len(links),
            left_out=self.left_out,
            notes=self.notes,
        )
        report = source.write_to(store, options._replace(keep_stored=True))
        report.relationships += mirrored.total()
        tally(report.relationships_by_type, mirrored)
        cases = in_several_cases(store, self.nodes)
        weak = [link for link in links if "strength" in map(bare, link.extra)]
        report.notes += [
            *_note("Undirected links that got a direction", list(map(_named, directed))),
            *_note("Strengths that are no number from 0 to 1, so 0.5", list(map(_named, weak))),
            *_note(
                "Names that differ only in letter case, kept apart (merge joins them)",
                [" and ".join(map(quoted, names)) for names in cases],
            ),
        ]
        return report

    def _without_mirrored(self, store: Store) -> tuple[list[Edge], Counter[str]]:
        """The edges less those that a mirror here has made, which are counted by their types."""
        kinds = vocabulary.MIRROR_LINK_TYPES
        here = links_from(store, {edge.source for edge in self.edges if edge.type in kinds})
        edges = []
        mirrored: Counter[str] = Counter()
        for edge in self.edges:
            if edge.type in kinds and (edge.source, edge.target, edge.type) in here:
                mirrored[edge.type] += 1
            else:
                edges.append(edge)
        return edges, mirrored

    def _rows(self, links: list[LinkRecord]) -> Iterator[Row]:
        now = times.now()
        for name, facts in self.nodes.items():
            yield memory_of(name, facts, now)
        yield from links


def _links(edges: list[Edge], given_type: str | None) -> tuple[list[LinkRecord], list[LinkRecord]]:
    """The edges' links, and those of them that have a direction which the file did not give."""
    links = []
    directed: dict[Identity, LinkRecord] = {}
    for edge in edges:
        usual_type = _UNDIRECTED_TYPE if edge.is_undirected else _DIRECTED_TYPE
        link = link_of(edge.source, edge.target, edge.type or given_type or usual_type, edge.facts)
        if edge.is_undirected and link.type not in vocabulary.TWO_WAY:
            # Listed both ways, it is still one link, and no cycle.
            if (link.to_id, link.from_id, link.type, link.label) in directed:
                link.from_id, link.to_id = link.to_id, link.from_id
            directed[link.identity] = link
        links.append(link)
    for repeats in _repeats([link for link in links if link.type == _FIELD]):
        _label_fields(repeats)
    for repeats in _repeats(links):
        _pool_properties(repeats)
    return links, list(directed.values())


def _repeats(links: list[LinkRecord]) -> list[list[LinkRecord]]:
    """The groups of several records that would be stored as one link."""
    groups = defaultdict(list)
    for link in links:
        groups[link.identity].append(link)
    return [group for group in groups.values() if len(group) > 1]


def _label_fields(repeats: list[LinkRecord]) -> None:
    """Keep apart a mirror's fields that join the same two nodes, by labelling all but one."""
    labels = [link.extra.get("label") or link.context or "" for link in repeats]
    unlabelled = min(labels)
    for link, label in zip(repeats, labels, strict=True):
        if label != unlabelled:
            link.label = label


def _pool_properties(repeats: list[LinkRecord]) -> None:
    """Give the repeats of a link the properties of them all, as a list where those differ."""
    values = defaultdict(list)
    for link in repeats:
        for name, value in link.extra.items():
            values[name].append(value)
    pooled = {name: each if len(set(each)) > 1 else each[0] for name, each in values.items()}
    for link in repeats:
        link.extra = pooled


def _named(link: LinkRecord) -> str:
    return f"{quoted(link.from_id)} {link.type} {quoted(link.to_id)}"


def _note(subject: str, examples: list[str]) -> list[str]:
    """A line for the report that names the first few, or no line if there are none."""
    if not examples:
        return []
    named = examples[:_NAMED]
    if more := len(examples) - len(named):
        named.append(f"and {more:,} more")
    return [f"{subject}: {'; '.join(named)}."]
