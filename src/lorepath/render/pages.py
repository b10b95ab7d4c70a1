"""Pages as text. The headings and `(ID: ...)` are MemoryGraph's, which users' prompts rely on."""

from collections.abc import Callable
from typing import Any, TypeVar

from lorepath.model import Activity, Cycle, Hit, NearbyMatches, Node, PaginatedResult, Relationship
from lorepath.render.paths import arrow
from lorepath.render.style import Style, line
from lorepath.text import counted

Item = TypeVar("Item")
# Shows one numbered row, with each text cut to about the given width.
Row = Callable[[int, Item, Style, int], str]

# Rows are shortened until a page of up to 50 fits in this; a longer page gets more in proportion.
_BUDGET = 16_000
_WIDTHS = (240, 140, 80, 40, 16)


def search(page: PaginatedResult[Hit], style: Style) -> str:
    empty = "No memories found. Try fewer or other words, fuzzy tolerance, or fewer filters."
    return _page(page, style, f"Found {page.total_count} memories:", empty, _hit)


def recall(page: PaginatedResult[Hit], style: Style) -> str:
    heading = style.strong.format(f"Found {page.total_count} relevant memories:")
    return _page(page, style, heading, "No memories found for that question. Try other words or fewer filters.", _hit)


def deleted(page: PaginatedResult[Hit], style: Style) -> str:
    return _page(page, style, f"Found {page.total_count} deleted memories:", "No memories are deleted.", _hit)


def related(page: PaginatedResult[Hit], memory: str, style: Style) -> str:
    empty = f"No related memories found for: {line(memory, 200)}"
    return _page(page, style, f"Found {page.total_count} related memories:", empty, _hit)


def nearby(page: NearbyMatches, memory: str, query: str, style: Style) -> str:
    memory, query = line(memory, 200), line(query, 200)
    heading = (
        f"{style.strong.format('Contextual Search Results:')}\nContext: {memory}\nQuery: '{query}'\n"
        f"Searched within {page.searched} related memories\nFound {page.total_count} matches:"
    )
    empty = f"No matches found for '{query}' within the {page.searched} memories related to {memory}."
    return _page(
        page, style, heading, empty if page.searched else f"No related memories found for context: {memory}", _near
    )


def activity(page: Activity, style: Style) -> str:
    strong = style.strong.format
    lines = [
        strong(f"Recent Activity Summary (Last {page.days} days)"),
        f"{strong('Project')}: {line(page.project or 'all projects', 200)}",
        f"{strong('Total Memories')}: {page.total_count}",
        *(f"- {type}: {count}" for type, count in page.counts_by_type.items()),
    ]
    if page.unresolved:
        lines += ["", strong(f"Unresolved Problems ({page.unresolved_total})")]
        lines += [f"- {style.named(node)}" for node in page.unresolved]
    if page.unresolved_total > len(page.unresolved):
        lines.append(f"- and {page.unresolved_total - len(page.unresolved)} less important ones")
    summary = "\n".join(lines)
    return _page(page, style, f"{summary}\n\n{strong('Recent Memories')}", summary, _recent)


def history(page: PaginatedResult[Relationship], memory: str, style: Style) -> str:
    heading = f"Found {page.total_count} relationships, oldest first:"
    return _page(page, style, heading, f"No relationships found for: {line(memory, 200)}", _period)


def by_context(page: PaginatedResult[Relationship], style: Style) -> str:
    heading = style.strong.format(f"Found {page.total_count} relationships matching context criteria")
    return _page(page, style, heading, "No relationships found with such a context.", _with_context)


def cycles(page: PaginatedResult[Cycle], style: Style) -> str:
    return _page(page, style, f"Found {counted(page.total_count, 'cycle')}:", "No cycles found.", _cycle)


def relationship(link: Relationship, style: Style, most: int = 100) -> str:
    source, target = _ends(link, style, most)
    return f"{source} {style.accent.format(arrow(link.type, 'out', link.label))} {target}"


def _page(page: PaginatedResult[Item], style: Style, heading: str, empty: str, row: Row[Item]) -> str:
    note = [page.note] if page.note else []
    if not page.total_count:
        return "\n".join([empty, *note])
    for width in _WIDTHS:
        rows = "\n\n".join(row(number, item, style, width) for number, item in enumerate(page, page.offset + 1))
        if len(rows) <= _BUDGET * max(1, page.limit / 50):
            break
    return "\n\n".join(filter(None, ["\n".join([heading, *note]), rows, _footer(page, style)]))


def _footer(page: PaginatedResult[Any], style: Style) -> str:
    if not page.results:
        return f"Nothing is on this page: offset {page.offset} is past the last of {page.total_count}."
    shown = f"Showing {page.offset + 1}-{page.offset + len(page.results)} of {page.total_count}."
    if page.next_cursor is None or page.next_offset is None:
        return style.faint.format(f"{shown} That is {'the last page' if page.offset else 'all'}.")
    cursor, offset = style.argument("cursor", page.next_cursor), style.argument("offset", page.next_offset)
    return f"{shown} For more, repeat this with {cursor} (or {offset})."


def _hit(number: int, hit: Hit, style: Style, width: int) -> str:
    title = style.strong.format(f"{number}. {line(hit.title, width * 2 // 3)}")
    return "\n".join([f"{title} {style.id(hit.id)}", *_details(hit, style, width)])


def _near(number: int, hit: Hit, style: Style, width: int) -> str:
    title = style.strong.format(line(hit.title, width * 2 // 3))
    return "\n".join([f"{number}. {title} {style.id(hit.id)}", *_details(hit, style, width)])


def _recent(number: int, hit: Hit, style: Style, width: int) -> str:
    title = style.strong.format(line(hit.title, width * 2 // 3))
    return f"{number}. {title} ({hit.type}) {style.id(hit.id)} {hit.created_at.isoformat(' ', 'minutes')}"


def _details(hit: Hit, style: Style, width: int) -> list[str]:
    lines = []
    if hit.relation and hit.via:
        way = f"{line(hit.via.name, width // 4)} {arrow(hit.relation.type, hit.relation.direction, hit.relation.label)}"
        place = f"direction: {hit.relation.direction}, distance: {hit.distance}"
        lines.append(f"Relationship: {hit.relation.type} (strength: {hit.strength}), {place}: {way} this")
    lines.append(style.faint.format(f"Type: {hit.type} | Importance: {round(hit.importance, 3)}"))
    if hit.superseded_by:
        lines.append(f"Superseded by: {style.named(hit.superseded_by, width // 3)}")
    if hit.why:
        lines.append(f"Match: {line(hit.why, width)}")
    if hit.trail:
        lines.append(f"Under: {line(' > '.join(hit.trail), width // 2)}")
    if hit.tags or not (hit.why or hit.relation or hit.trail is not None):
        lines.append(f"Tags: {line(', '.join(hit.tags), width // 2) or 'None'}")
    if hit.summary:
        lines.append(f"Summary: {line(hit.summary, width)}")
    if hit.snippet not in ("", hit.summary, hit.title):
        lines.append(f"Content: {line(hit.snippet, width)}")
    return lines


def _ends(link: Relationship, style: Style, most: int) -> tuple[str, str]:
    source, target = Node(link.from_memory_id, link.from_title), Node(link.to_memory_id, link.to_title)
    return style.named(source, most), style.named(target, most)


def _period(number: int, link: Relationship, style: Style, width: int) -> str:
    end = f"ended {link.valid_until.isoformat(' ', 'seconds')}" if link.valid_until else "current"
    period = f"From {link.valid_from.isoformat(' ', 'seconds')}, {end}. Relationship ID: {line(link.id, 300)}"
    return f"{number}. {relationship(link, style, width // 3)}\n   {style.faint.format(period)}"


def _with_context(number: int, link: Relationship, style: Style, width: int) -> str:
    source, target = _ends(link, style, width // 3)
    facts = {"ID": line(link.id, 300), "From": source, "To": target, "Strength": link.strength}
    facts["Context"] = line(link.context or "", width)
    return "\n".join([f"{number}. {style.strong.format(link.type)}", *(f"   - {k}: {v}" for k, v in facts.items())])


def _cycle(number: int, cycle: Cycle, style: Style, width: int) -> str:
    """Drawn as a loop. A long one is shortened in the middle; the JSON form always has every node."""
    ends = max(1, width // 40)
    names = [style.named(node, width // 2) for node in cycle.nodes[: 2 * ends + 1]]
    if len(cycle.nodes) > len(names):
        last = [style.named(node, width // 2) for node in cycle.nodes[-ends:]]
        names = [*names[:ends], f"... {len(cycle.nodes) - 2 * ends:,} more ...", *last]
    group = f", in a group of {cycle.group_size:,}" if cycle.group_size > len(cycle.nodes) else ""
    heading = style.strong.format(f"{number}. {cycle.type}: {counted(len(cycle.nodes), 'link')}{group}")
    rows = [f"{style.accent.format('|  ->' if at else '+--->')} {name}" for at, name in enumerate(names)]
    return "\n".join([heading, *rows, style.accent.format("+---- back to the first")])
