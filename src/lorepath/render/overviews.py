"""An overview, or a page of one of its lists, as text."""

from typing import Any

from lorepath import limits
from lorepath.base.text import counted
from lorepath.graph.overview import list_field
from lorepath.model import Node, PaginatedResult
from lorepath.render import pages
from lorepath.render.style import Reply, Style, line, paragraphs, shown_id
from lorepath.results import Bridge, Entry, MissingLink, Overview, Theme

_HEADINGS = {
    "themes": "Themes",
    "hubs": "Hubs",
    "bridges": "Bridges",
    "orphans": "Orphans",
    "unwritten": "Unwritten notes",
    "missing_links": "Missing links",
}
# Each is tried in turn until the text fits: how many themes, how many other rows, and how wide.
_LAYOUTS = ((12, 5, 160), (10, 4, 120), (8, 3, 120), (6, 3, 80), (4, 2, 60), (2, 1, 40), (1, 1, 20))
# A server may add a warning about the arguments.
_ROOM = limits.OVERVIEW_TEXT - 150
_NOTE = 300
# A theme shows this many members' ids, and one more for each character of width above `_NARROW`.
_FEWEST_MEMBERS, _NARROW = 5, 45


def overview(result: Overview | PaginatedResult[Any], name: str | None, style: Style) -> Reply:
    """Render what `Graph.overview` returned for the `list` of this name, or for none."""
    if isinstance(result, PaginatedResult):
        heading = _HEADINGS[list_field(name or "")]
        return pages.of_rows(
            result,
            style,
            lambda number, row, style, width: f"{number}. {_row(row, style, width)}",
            heading=style.strong(f"{heading}: {result.total_count:,}"),
            empty=f"There are no {heading.lower()}.",
        )
    for layout in _LAYOUTS:
        if len(text := _text(result, style, *layout)) <= _ROOM:
            break
    return Reply(text[:_ROOM], result.to_dict())


def _text(result: Overview, style: Style, themes: int, others: int, width: int) -> str:
    size = counted(result.memories, "memory", "memories")
    parts = [
        style.strong(f"Overview of {size} and {counted(result.relationships, 'link')}"),
        result.note and line(result.note, _NOTE),
    ]
    has_more = False
    for name, heading in _HEADINGS.items():
        rows = getattr(result, name)[: themes if name == "themes" else others]
        total = result.totals[name]
        has_more |= total > len(rows)
        if total:
            lines = (f"- {_row(row, style, width)}" for row in rows)
            parts.append("\n".join([style.strong(f"{heading} ({total:,})"), *lines]))
    if has_more:
        example = style.argument("list", "missing-links")
        parts.append(style.faint(f"For all of a list, ask for it, as with {example}."))
    return paragraphs(*parts)


def _row(row: Theme | Bridge | Entry | MissingLink, style: Style, width: int) -> str:
    def named(one: Entry | Bridge) -> str:
        return style.named(Node(one.id, one.title), width // 2)

    match row:
        case Theme():
            size = counted(row.size, "memory", "memories")
            if row.members is None:
                central = "; ".join(line(one.title, width // 4) for one in row.central)
                return f"{style.strong(line(row.name, width // 2))} ({size}): {central}"
            return "\n   ".join(
                [
                    f"{style.strong(line(row.name, width))} ({size})",
                    f"Central: {', '.join(map(named, row.central))}",
                    style.faint(f"Members: {_members(row.members, width)}"),
                ]
            )
        case Bridge():
            own, other = (line(theme, width // 3) for theme in row.themes)
            return f'{named(row)} joins "{own}" and "{other}"'
        case MissingLink():
            evidence = line(row.evidence, width)
            return f"{named(row.source)} -> {named(row.target)}\n  {row.kind}: {evidence}"
    return f"{named(row)}: {counted(row.links, 'link')}" if row.links else named(row)


def _members(ids: list[str], width: int) -> str:
    count = _FEWEST_MEMBERS + max(0, width - _NARROW)
    shown, more = ", ".join(map(shown_id, ids[:count])), len(ids) - count
    return f"{shown}, and {more:,} more in the JSON" if more > 0 else shown
