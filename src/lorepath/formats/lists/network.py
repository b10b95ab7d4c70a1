"""Named nodes and the links between them, as any list gives them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from lorepath.base import times, validate
from lorepath.base.text import storable
from lorepath.domain import vocabulary
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import UNTIMED, LinkRecord, Row
from lorepath.formats.source import Options, RowSource
from lorepath.model import ImportReport
from lorepath.reconcile import Policy, tally
from lorepath.stores.protocol import Store

# A list's names for the type of a link, in their `bare` form. The plainer ones come last, since
# they may mean something else where a file has both.
TYPE_NAMES = (
    *("relationshiptype", "relationtype", "relationship", "relation", "rel", "reltype"),
    *("linktype", "edgetype", "predicate", "interaction", "type", "kind", "label", "link", "edge"),
)
DEFAULT_TYPE = "LINKS_TO"

# What Gephi has under "Type".
_DIRECTIONS = ("directed", "undirected", "mixed", "mutual")
_NUMBER = re.compile(r"[-+]?[\d.,]+(?:e[-+]?\d+)?%?", re.IGNORECASE)
_FRACTION = re.compile(r"0(?:[.,]\d+)?|1(?:[.,]0+)?")
_MARKS = re.compile(r"[\W_]")
_LINES_NAMED = 5


def bare(name: str) -> str:
    """A name without case or punctuation, so that `Source ID` and `source_id` are the same."""
    return _MARKS.sub("", name).lower()


def first_of(values: Mapping[str, str], names: Sequence[str]) -> str | None:
    return next(filter(None, map(values.get, names)), None)


@dataclass
class Network:
    """A source that only adds. Each node's name is its id."""

    # What the file says of each node and link, by the bare names of its columns or keys.
    nodes: dict[str, dict[str, str]] = field(default_factory=dict)
    links: list[tuple[str, str, dict[str, str]]] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add_node(self, name: str, facts: dict[str, str]) -> None:
        known = self.nodes.setdefault(name, facts)
        if facts and known is not facts:
            self.nodes[name] = facts | known

    def add_link(self, source: str, target: str, facts: dict[str, str]) -> None:
        self.add_node(source, {})
        self.add_node(target, {})
        self.links.append((source, target, facts))

    def leave_out(self, reason: str, place: str) -> None:
        tally(self.left_out, {reason: 1})
        if self.left_out[reason] <= _LINES_NAMED:
            self.notes.append(f"Left out {place}.")

    def check(self) -> None:
        """Do nothing: the whole file has been read, so any fault has been raised already."""

    def write_to(self, store: Store, options: Options) -> ImportReport:
        source = RowSource(
            lambda: self._rows(options.link_type or DEFAULT_TYPE),
            Policy(),
            total=len(self.nodes) + len(self.links),
            left_out=self.left_out,
            notes=self.notes,
        )
        return source.write_to(store, options._replace(keep_stored=True))

    def _rows(self, default_type: str) -> Iterator[Row]:
        now = times.now()
        for name, facts in self.nodes.items():
            yield _memory(name, facts, now)
        for source, target, facts in self.links:
            yield _link(source, target, facts, default_type)


def _memory(name: str, facts: dict[str, str], now: int) -> MemoryRecord:
    title = storable(first_of(facts, ("label", "title", "name")) or name)
    tags = facts.get("tags", "").split(",")
    type = vocabulary.type_name(facts.get("type", "general")).lower()
    if type not in vocabulary.WRITABLE_TYPES:
        tags.append(facts.get("type", ""))
        type = "general"
    status = facts.get("status", "").lower()
    return MemoryRecord(
        id=storable(name),
        type=type,
        title=title,
        content=storable(first_of(facts, ("content", "description")) or title),
        created=now,
        updated=now,
        tags=validate.tag_forms(map(storable, tags)),
        project=storable(facts.get("project", "")) or None,
        status=status if status in vocabulary.STATUSES else None,
        **_fractions(facts, "importance"),
    )


def _link(source: str, target: str, facts: dict[str, str], default_type: str) -> LinkRecord:
    types = (facts[name] for name in TYPE_NAMES if name in facts)
    type = next(filter(_is_a_type, types), default_type)
    return LinkRecord(
        id="",
        from_id=storable(source),
        to_id=storable(target),
        type=vocabulary.imported_type(type),
        valid_from=UNTIMED,
        recorded=UNTIMED,
        context=storable(facts.get("context", "")) or None,
        **_fractions(facts, "strength"),
    )


def _is_a_type(text: str) -> bool:
    """Whether a cell can be a link's type, as a weight or a direction can't."""
    return text.lower() not in _DIRECTIONS and not _NUMBER.fullmatch(text)


def _fractions(facts: dict[str, str], name: str) -> dict[str, Any]:
    """The value as a record's argument, if it is a number from 0 to 1."""
    text = facts.get(name, "")
    return {name: float(text.replace(",", "."))} if _FRACTION.fullmatch(text) else {}
