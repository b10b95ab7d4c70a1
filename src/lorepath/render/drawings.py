"""Paths and cycles as DOT and Mermaid. Stored text appears only inside quoted, escaped labels."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from lorepath.model import Cycle, Node, PathResult
from lorepath.render.style import line
from lorepath.vocabulary import TWO_WAY

_LABEL = 80
_MERMAID_SPECIAL = re.compile(r"[^\w ,.'()/?!+=@^-]|(?<![^\W_])_|_(?![^\W_])", re.ASCII)


class Edge(NamedTuple):
    """From `first` to `second` as walked. `points` is `forward`, `back` or `none`."""

    first: str
    second: str
    label: str
    points: str = "forward"


class Drawing(NamedTuple):
    nodes: list[Node]
    edges: list[Edge]
    # The ids of the nodes that stand out.
    ends: frozenset[str] = frozenset()
    caption: str | None = None


def of_paths(result: PathResult) -> Drawing:
    edges: dict[object, Edge] = {}
    for before, hop in (pair for path in result.paths for pair in pairwise(path.hops)):
        if relation := hop.relation:
            undirected = relation.type in TWO_WAY or relation.type == "sibling"
            against = relation.direction == "in" and relation.type != "parent"
            label = f"{relation.type}: {relation.label}" if relation.label else relation.type
            edge = Edge(before.node.id, hop.node.id, label, "none" if undirected else "back" if against else "forward")
            ends = (edge.second, edge.first) if against else (edge.first, edge.second)
            edges.setdefault((frozenset(ends) if undirected else ends, label), edge)
    nodes = [result.source, *(hop.node for path in result.paths for hop in path.hops), result.target]
    return Drawing(nodes, list(edges.values()), frozenset({result.source.id, result.target.id}), result.suggestion)


def of_cycles(cycles: Iterable[Cycle]) -> Drawing:
    rings = [(cycle.type, [*cycle.nodes, cycle.nodes[0]]) for cycle in cycles]
    edges = dict.fromkeys(Edge(a.id, b.id, type) for type, ring in rings for a, b in pairwise(ring))
    return Drawing([node for _, ring in rings for node in ring], list(edges), caption=None if rings else "No cycles.")


def dot(drawing: Drawing) -> str:
    names = _names(drawing)
    lines = ["rankdir=LR", 'node [shape=box, style=rounded, fontname="sans-serif"]', 'edge [fontname="sans-serif"]']
    lines += [f"label={_dot_text(drawing.caption, 300)}"] if drawing.caption else []
    for id, (name, title) in names.items():
        weight = ", penwidth=2" if id in drawing.ends else ""
        lines.append(f"{name} [label={_dot_text(title)}, tooltip={_dot_text(id)}{weight}]")
    for edge in drawing.edges:
        points = "" if edge.points == "forward" else f", dir={edge.points}"
        lines.append(f"{names[edge.first][0]} -> {names[edge.second][0]} [label={_dot_text(edge.label)}{points}]")
    return "digraph lorepath {\n" + "".join(f"  {statement};\n" for statement in lines) + "}"


def mermaid(drawing: Drawing) -> str:
    names = _names(drawing)
    lines = [f"{name}[{_mermaid_text(title)}]" for name, title in names.values()]
    for edge in drawing.edges:
        # Mermaid has no arrow that points back, so such a hop is drawn from its other end.
        ends = (edge.second, edge.first) if edge.points == "back" else (edge.first, edge.second)
        link = "---" if edge.points == "none" else "-->"
        lines.append(f"{names[ends[0]][0]} {link}|{_mermaid_text(edge.label)}| {names[ends[1]][0]}")
    lines += [f"style {name} stroke-width:3px" for id, (name, _) in names.items() if id in drawing.ends]
    lines += [f"note>{_mermaid_text(drawing.caption, 300)}]"] if drawing.caption else []
    return "\n  ".join(["flowchart LR", *lines])


def _names(drawing: Drawing) -> dict[str, tuple[str, str]]:
    titles = {node.id: node.name for node in drawing.nodes}
    return {id: (f"n{number}", title) for number, (id, title) in enumerate(titles.items())}


def _dot_text(text: str, most: int = _LABEL) -> str:
    return '"' + line(text, most).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'


def _mermaid_text(text: str, most: int = _LABEL) -> str:
    def entity(found: re.Match[str]) -> str:
        return f"#{ord(found[0])};" if found[0].isascii() else found[0]

    return '"' + (_MERMAID_SPECIAL.sub(entity, line(text, most)) or " ") + '"'
