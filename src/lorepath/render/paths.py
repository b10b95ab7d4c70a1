"""Paths as text: one node a line, each after the hop that reaches it."""

from lorepath.model import Path, PathResult
from lorepath.render.style import Style, line
from lorepath.text import counted
from lorepath.vocabulary import TWO_WAY

_BUDGET = 18_000
_WIDTHS = (100, 60, 30)


def arrow(type: str, direction: str, label: str | None) -> str:
    """`-[parent]->` reads as "whose parent is", though that hop goes against the stored link."""
    name = f"[{line(type, 40)}: {line(label, 40)}]" if label else f"[{line(type, 40)}]"
    if type in TWO_WAY or type == "sibling":
        return f"-{name}-"
    return f"-{name}->" if direction == "out" or type == "parent" else f"<-{name}-"


def paths(result: PathResult, style: Style) -> str:
    ends = f"from {line(result.source.name, 100)} to {line(result.target.name, 100)}"
    if not result.paths:
        heading = f"{'Search cut short' if result.search_stats.truncated else 'No path found'} {ends}."
        hint = [f"Add {style.argument('max_depth', result.suggested_max_depth)}."] if result.suggested_max_depth else []
        return "\n".join([style.strong.format(heading), result.suggestion or "", *(hint if style.flags else [])])
    if len(result.paths) == 1:
        heading = f"Shortest path {ends}: {counted(result.paths[0].distance, 'hop')}"
    else:
        heading = f"{len(result.paths)} paths {ends}, shortest first"
    for width in _WIDTHS:
        drawn = [_path(path, style, width) for path in result.paths]
        if sum(map(len, drawn)) <= _BUDGET * max(1, len(drawn) / 10):
            break
    if len(drawn) > 1:
        titles = (f"Path {n}: {counted(path.distance, 'hop')}" for n, path in enumerate(result.paths, 1))
        drawn = [f"{title}\n{path}" for title, path in zip(titles, drawn, strict=True)]
    more = (
        f"There are more paths. To see them, raise {'--limit' if style.flags else 'limit'}." if result.has_more else ""
    )
    return "\n\n".join(filter(None, [style.strong.format(heading), *drawn, more, result.suggestion]))


def _path(path: Path, style: Style, width: int) -> str:
    relations = [hop.relation for hop in path.hops]
    arrows = [arrow(r.type, r.direction, r.label) if r else "" for r in relations]
    column = min(32, max(map(len, arrows)))
    return "\n".join(
        f"  {style.accent.format(text.rjust(column))} {style.named(hop.node, width)}"
        for text, hop in zip(arrows, path.hops, strict=True)
    )
