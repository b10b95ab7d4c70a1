"""Paths as text: one node a line, each after the hop that reaches it."""

from lorepath.messages import respelled
from lorepath.model import PATH_SPELLING, Path, PathResult, Relation
from lorepath.render.reply import Reply
from lorepath.render.style import MODEL, Style, line, paragraphs
from lorepath.text import counted

# Names are shortened to each width in turn, until ten paths fit in so many characters.
_BUDGET = 18_000
_WIDTHS = (100, 60, 30)
_WIDEST_ARROW = 32
_ARROWS = {"forward": "-[{}]->", "back": "<-[{}]-", "none": "-[{}]-"}


def arrow(relation: Relation) -> str:
    name = line(relation.type, 40)
    if relation.label:
        name += f": {line(relation.label, 40)}"
    return _ARROWS[relation.points].format(name)


def suggestion(result: PathResult) -> str:
    return respelled(result.suggestion or "", PATH_SPELLING)


def paths(result: PathResult, style: Style) -> Reply:
    reply = Reply(_text(result, style), result.to_dict())
    return reply.noting(_more(result, MODEL), suggestion(result))


def _more(result: PathResult, style: Style) -> str | None:
    if not result.has_more:
        return None
    return f"There are more paths. To see them, raise {style.argument_name('limit')}."


def _text(result: PathResult, style: Style) -> str:
    ends = f"from {line(result.source.name, 100)} to {line(result.target.name, 100)}"
    if not result.paths:
        return _no_path(result, ends, style)
    drawn = _fitted(result.paths, style)
    if len(result.paths) == 1:
        heading = f"Shortest path {ends}: {counted(result.paths[0].distance, 'hop')}"
    else:
        heading = f"{len(result.paths)} paths {ends}, shortest first"
        drawn = [
            f"Path {number}: {counted(path.distance, 'hop')}\n{text}"
            for number, (path, text) in enumerate(zip(result.paths, drawn, strict=True), 1)
        ]
    return paragraphs(style.strong(heading), *drawn, _more(result, style), suggestion(result))


def _no_path(result: PathResult, ends: str, style: Style) -> str:
    outcome = "Search cut short" if result.search_stats.truncated else "No path found"
    lines = [style.strong(f"{outcome} {ends}."), suggestion(result)]
    if result.suggested_max_depth and style.flags:
        lines.append(f"Add {style.argument('max_depth', result.suggested_max_depth)}.")
    return "\n".join(lines)


def _fitted(paths: list[Path], style: Style) -> list[str]:
    budget = _BUDGET * max(1, len(paths) / 10)
    for width in _WIDTHS:
        drawn = [_path(path, style, width) for path in paths]
        if sum(map(len, drawn)) <= budget:
            break
    return drawn


def _path(path: Path, style: Style, width: int) -> str:
    arrows = [arrow(hop.relation) if hop.relation else "" for hop in path.hops]
    column = min(_WIDEST_ARROW, max(map(len, arrows)))
    return "\n".join(
        f"  {style.accent(text.rjust(column))} {style.named(hop.node, width)}"
        for text, hop in zip(arrows, path.hops, strict=True)
    )
