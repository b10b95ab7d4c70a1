"""Paths as text: one node per line, preceded by the link that leads to it."""

from collections.abc import Container

from lorepath import limits
from lorepath.base.messages import respelled
from lorepath.base.text import counted
from lorepath.model import PATH_SPELLING, Relation
from lorepath.render.style import MODEL, Reply, Style, line, paragraphs
from lorepath.results import Path, PathResult, Shared

# Names are truncated to each width in turn, until ten paths fit in this many characters.
_BUDGET = 18_000
_WIDTHS = (100, 60, 30)
_WIDEST_ARROW = 32
_TAGS_SHOWN = 20
_ARROWS = {"forward": "-[{}]->", "back": "<-[{}]-", "none": "-[{}]-"}


def arrow(relation: Relation) -> str:
    name = line(relation.type, 40)
    if relation.short_label:
        name += f": {line(relation.short_label, 40)}"
    return _ARROWS[relation.points].format(name)


def evidence(relation: Relation, names: Container[str]) -> str | None:
    """Return a hop's evidence, unless it only repeats its arrow, or a one-line node's name."""
    said = relation.evidence
    return None if not said or said in names or said == relation.short_label else said


def suggestion(result: PathResult) -> str:
    return respelled(result.suggestion or "", PATH_SPELLING)


def paths(result: PathResult, style: Style, prefer: str = "shortest") -> Reply:
    is_by_cost = prefer.strip().lower() == "specific"
    text = paragraphs(_text(result, style, is_by_cost), _shared(result.shared), result.note)
    reply = Reply(text, result.to_dict())
    return reply.noting(_more(result, MODEL), suggestion(result))


def _more(result: PathResult, style: Style) -> str | None:
    if not result.has_more:
        return None
    return f"There are more paths. To see them, raise {style.argument_name('limit')}."


def _shared(shared: Shared) -> str | None:
    tags = [f"#{line(tag, 40)}" for tag in shared.tags[:_TAGS_SHOWN]]
    fields = [f"{line(field.label, 40)}: {line(field.value, 80)}" for field in shared.fields]
    if not tags and not fields:
        return None
    return f"Both have: {'; '.join([*tags, *fields])}"


def _size(path: Path, is_by_cost: bool) -> str:
    hops = counted(path.distance, "hop")
    return f"{hops}, cost {path.cost:.1f}" if is_by_cost else hops


def _text(result: PathResult, style: Style, is_by_cost: bool) -> str:
    ends = f"from {line(result.source.name, 100)} to {line(result.target.name, 100)}"
    if result.paths:
        found = _listed(result.paths, "path", ends, style, is_by_cost)
        return paragraphs(found, _more(result, style), suggestion(result))
    implied = result.implied_paths
    found = (
        _listed(implied, "implied path", "through what the texts name", style, is_by_cost)
        if implied
        else ""
    )
    return paragraphs(_no_path(result, ends, style), found)


def _listed(paths: list[Path], noun: str, where: str, style: Style, is_by_cost: bool) -> str:
    drawn = _fitted(paths, style)
    best = "cheapest" if is_by_cost else "shortest"
    if len(paths) == 1:
        heading = f"{best.title()} {noun} {where}: {_size(paths[0], is_by_cost)}"
    else:
        heading = f"{len(paths)} {noun}s {where}, {best} first"
        drawn = [
            f"Path {number}: {_size(path, is_by_cost)}\n{text}"
            for number, (path, text) in enumerate(zip(paths, drawn, strict=True), 1)
        ]
    return paragraphs(style.strong(heading), *drawn)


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
    names = {hop.node.name for hop in path.hops if len(hop.node.name) <= width}
    lines = []
    for text, hop in zip(arrows, path.hops, strict=True):
        lines.append(f"  {style.accent(text.rjust(column))} {style.named(hop.node, width)}")
        if hop.relation and (said := evidence(hop.relation, names)):
            most = limits.SNIPPET * width // max(_WIDTHS)
            quotation = f'"{line(said, most)}"'
            lines.append(f"  {' ' * column}   {style.faint(quotation)}")
    return "\n".join(lines)
