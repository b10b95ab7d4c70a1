"""Paths, cycles, plans and themes as DOT and Mermaid. User text appears only in escaped labels."""

import re
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import NamedTuple

from lorepath.base.patterns import regex
from lorepath.base.text import sentences
from lorepath.domain.vocabulary import IMPLIED_KINDS, Pointing
from lorepath.model import Node, Relation
from lorepath.render.paths import suggestion
from lorepath.render.style import line
from lorepath.results import Cycle, Overview, PathResult, WorkOrder

_LABEL = 80
_CAPTION = 600
_DASHED = "Dashed lines are implied by the texts."
# Characters to escape: all but a safe set, and `_` at a word's edge, which would start emphasis.
_MERMAID_SPECIAL = regex(r"[^\w ,.'()/?!+=@^-]|(?<![^\W_])_|_(?![^\W_])", re.ASCII)


class Edge(NamedTuple):
    """An edge from the node id `first` to the node id `second`, in the direction walked."""

    first: str
    second: str
    label: str
    points: Pointing = "forward"
    is_implied: bool = False

    @property
    def tail_and_head(self) -> tuple[str, str]:
        if self.points == "back":
            return self.second, self.first
        return self.first, self.second

    @property
    def identity(self) -> object:
        """A deduplication key that is the same whichever way the link was traversed."""
        if self.points == "none":
            return frozenset(self.tail_and_head), self.label
        return self.tail_and_head, self.label


class Drawing(NamedTuple):
    nodes: list[Node]
    edges: list[Edge]
    # The ids of the highlighted nodes.
    ends: frozenset[str] = frozenset()
    caption: str | None = None


def of_paths(result: PathResult) -> Drawing:
    nodes = [result.source]
    edges: dict[object, Edge] = {}
    for path in result.paths or result.implied_paths or ():
        for before, hop in pairwise(path.hops):
            assert hop.relation is not None
            ends, is_implied = (before.node.id, hop.node.id), hop.relation.type in IMPLIED_KINDS
            edge = Edge(*ends, _label(hop.relation), hop.relation.points, is_implied)
            edges.setdefault(edge.identity, edge)
            nodes.append(hop.node)
    return Drawing(
        nodes=[*nodes, result.target],
        edges=list(edges.values()),
        ends=frozenset({result.source.id, result.target.id}),
        caption=sentences(
            suggestion(result), _DASHED if result.implied_paths else None, result.note
        ),
    )


def of_cycles(cycles: Iterable[Cycle]) -> Drawing:
    nodes = []
    edges = []
    for cycle in cycles:
        nodes += cycle.nodes
        relations = cycle.relations or [Relation(cycle.type, "out")] * len(cycle.nodes)
        hops = pairwise([*cycle.nodes, cycle.nodes[0]])
        for (first, second), relation in zip(hops, relations, strict=True):
            points: Pointing = "forward" if relation.direction == "out" else "back"
            edges.append(Edge(first.id, second.id, relation.type, points))
    if not nodes:
        return Drawing([], [], caption="No cycles.")
    return Drawing(nodes, list(dict.fromkeys(edges)))


def of_work_order(page: WorkOrder) -> Drawing:
    """Draw a work order. Arrows point to later work, and what can start now is highlighted."""
    nodes = []
    edges = []
    for row in page:
        awaited = row.waits_for or []
        nodes += [*awaited, Node(row.id, row.title)]
        edges += [Edge(other.id, row.id, "before") for other in awaited]
    ready = frozenset(row.id for row in page if row.stage == 0)
    return Drawing(nodes, edges, ready, caption=page.note or (None if nodes else "Nothing to do."))


def of_overview(overview: Overview) -> Drawing:
    """Draw the themes, joined by their best bridges."""
    nodes = [Node(str(one.number), f"{one.name} ({one.size:,})") for one in overview.themes]
    edges = [
        Edge(str(first), str(second), join.bridge.title, "none")
        for join in overview.joins
        for first, second in [join.theme_numbers]
    ]
    total = overview.totals["themes"]
    caption = f"The first {len(nodes)} of {total:,} themes." if total > len(nodes) else None
    return Drawing(nodes, edges, caption=caption if nodes else overview.note or "No themes.")


def dot(drawing: Drawing) -> str:
    titles = _titles(drawing)
    names = _names(titles)
    statements = [
        "rankdir=LR",
        'node [shape=box, style=rounded, fontname="sans-serif"]',
        'edge [fontname="sans-serif"]',
    ]
    if drawing.caption:
        statements.append(f"label={_dot_text(drawing.caption, _CAPTION)}")
    for id, title in titles.items():
        attributes = f"label={_dot_text(title)}, tooltip={_dot_text(id)}"
        if id in drawing.ends:
            attributes += ", penwidth=2"
        statements.append(f"{names[id]} [{attributes}]")
    for edge in drawing.edges:
        attributes = f"label={_dot_text(edge.label)}"
        if edge.points != "forward":
            attributes += f", dir={edge.points}"
        if edge.is_implied:
            attributes += ", style=dashed"
        statements.append(f"{names[edge.first]} -> {names[edge.second]} [{attributes}]")
    body = "".join(f"  {statement};\n" for statement in statements)
    return f"digraph lorepath {{\n{body}}}"


def mermaid(drawing: Drawing) -> str:
    titles = _titles(drawing)
    names = _names(titles)
    lines = ["flowchart LR"]
    lines += [f"{names[id]}[{_mermaid_text(title)}]" for id, title in titles.items()]
    for edge in drawing.edges:
        # Mermaid has no arrow that points back, so such a hop is drawn from its other end.
        tail, head = edge.tail_and_head
        plain, arrow = ("-.-", "-.->") if edge.is_implied else ("---", "-->")
        link = plain if edge.points == "none" else arrow
        lines.append(f"{names[tail]} {link}|{_mermaid_text(edge.label)}| {names[head]}")
    lines += [f"style {name} stroke-width:3px" for id, name in names.items() if id in drawing.ends]
    if drawing.caption:
        lines.append(f"note>{_mermaid_text(drawing.caption, _CAPTION)}]")
    return "\n  ".join(lines)


LANGUAGES: dict[str, Callable[[Drawing], str]] = {"dot": dot, "mermaid": mermaid}


def _label(relation: Relation) -> str:
    if relation.short_label:
        return f"{relation.type}: {relation.short_label}"
    return relation.type


def _titles(drawing: Drawing) -> dict[str, str]:
    return {node.id: node.name for node in drawing.nodes}


def _names(ids: Iterable[str]) -> dict[str, str]:
    """Map each node id to a generated name, since ids are user input and may break the syntax."""
    return {id: f"n{number}" for number, id in enumerate(ids)}


def _dot_text(text: str, most: int = _LABEL) -> str:
    escaped = line(text, most).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    return f'"{escaped}"'


def _mermaid_text(text: str, most: int = _LABEL) -> str:
    escaped = _MERMAID_SPECIAL.sub(_mermaid_entity, line(text, most))
    # An empty label is a syntax error.
    return f'"{escaped or " "}"'


def _mermaid_entity(found: re.Match[str]) -> str:
    char = found[0]
    return f"#{ord(char)};" if char.isascii() else char
