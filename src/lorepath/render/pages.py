"""Pages as text. Headings and `(ID: ...)` match MemoryGraph's, as users' prompts rely on them."""

from collections.abc import Callable
from typing import Any, TypeVar

from lorepath.base.text import counted, sentences
from lorepath.model import (
    Activity,
    Cycle,
    Hit,
    NearbyMatches,
    PaginatedResult,
    Relationship,
    WorkOrder,
)
from lorepath.render import rows
from lorepath.render.style import Reply, Style, line, paragraphs

Item = TypeVar("Item")
# A row formatter from `rows`: (number, item, style, width) to text.
Row = Callable[[int, Item, Style, int], str]

# Rows are truncated to each width in turn, until 50 of them fit in this many characters.
_BUDGET = 16_000
_LEAN_BUDGET = 14_500
_WIDTHS = (240, 140, 80, 40, 16)
_LOOP_WIDTH = 120
# The most characters of a caller's argument to echo in a reply.
_ECHO = 200


def search(page: PaginatedResult[Hit], style: Style) -> Reply:
    heading = f"Found {page.total_count} memories:"
    advice = "Try fewer or other words, fuzzy tolerance, or fewer filters."
    return of_rows(
        page, style, rows.hit, heading=heading, empty="No memories found.", advice=advice
    )


def recall(page: PaginatedResult[Hit], style: Style) -> Reply:
    heading = style.strong(f"Found {page.total_count} relevant memories:")
    empty = "No memories found for that question."
    advice = "Try other words or fewer filters. For an overview, ask for the briefing."
    return of_rows(page, style, rows.hit, heading=heading, empty=empty, advice=advice)


def deleted(page: PaginatedResult[Hit], style: Style) -> Reply:
    heading = f"Found {page.total_count} deleted memories:"
    return of_rows(page, style, rows.hit, heading=heading, empty="No memories are deleted.")


def related(page: PaginatedResult[Hit], memory: str, style: Style) -> Reply:
    heading = f"Found {page.total_count} related memories:"
    empty = f"No related memories found for: {line(memory, _ECHO)}"
    return of_rows(page, style, rows.hit, heading=heading, empty=empty)


def nearby(page: NearbyMatches, memory: str, query: str, style: Style) -> Reply:
    memory = line(memory, _ECHO)
    query = line(query, _ECHO)
    heading = (
        f"{style.strong('Contextual Search Results:')}\n"
        f"Context: {memory}\n"
        f"Query: '{query}'\n"
        f"Searched within {page.searched} related memories\n"
        f"Found {page.total_count} matches:"
    )
    empty = f"No related memories found for context: {memory}"
    if page.searched:
        among = f"the {page.searched} memories related to {memory}"
        empty = f"No matches found for '{query}' within {among}."
    return of_rows(page, style, rows.nearby_hit, heading=heading, empty=empty)


def activity(page: Activity, style: Style) -> Reply:
    lines = [
        style.strong(f"Recent Activity Summary (Last {page.days} days)"),
        f"{style.strong('Project')}: {line(page.project or 'all projects', _ECHO)}",
        f"{style.strong('Total Memories')}: {page.total_count}",
        *(f"- {type}: {count}" for type, count in page.counts_by_type.items()),
    ]
    if page.unresolved:
        lines += ["", style.strong(f"Unresolved Problems ({page.unresolved_total})")]
        lines += [f"- {style.named(node)}" for node in page.unresolved]
    if page.unresolved_total > len(page.unresolved):
        lines.append(f"- and {page.unresolved_total - len(page.unresolved)} less important ones")
    summary = "\n".join(lines)
    heading = paragraphs(summary, style.strong("Recent Memories"))
    return of_rows(page, style, rows.recent_hit, heading=heading, empty=summary)


def history(page: PaginatedResult[Relationship], memory: str, style: Style) -> Reply:
    heading = f"Found {page.total_count} relationships, oldest first:"
    empty = f"No relationships found for: {line(memory, _ECHO)}"
    return of_rows(page, style, rows.link_with_period, heading=heading, empty=empty)


def by_context(page: PaginatedResult[Relationship], style: Style) -> Reply:
    heading = style.strong(f"Found {page.total_count} relationships matching context criteria")
    empty = "No relationships found with such a context."
    return of_rows(page, style, rows.link_with_context, heading=heading, empty=empty)


def cycles(page: PaginatedResult[Cycle], style: Style) -> Reply:
    heading = f"Found {counted(page.total_count, 'cycle')}:"
    return of_rows(page, style, rows.cycle, heading=heading, empty="No cycles found.")


def work_order(page: WorkOrder, style: Style) -> Reply:
    heading = f"Found {page.total_count} to do, in order. Stage 0 can start now:"
    reply = of_rows(page, style, rows.work, heading=heading, empty="No open work found.")
    loops = [
        rows.cycle(number, loop, style, _LOOP_WIDTH) for number, loop in enumerate(page.loops, 1)
    ]
    if not loops:
        return reply
    return reply._replace(text=paragraphs(reply.text, style.strong("Loops"), *loops))


def of_rows(
    page: PaginatedResult[Item],
    style: Style,
    row: Row[Item],
    *,
    heading: str,
    empty: str,
    advice: str | None = None,
) -> Reply:
    """Render a page, formatting each item with `row`. An empty list shows `empty` and `advice`."""
    note = f"\n{page.note}" if page.note else ""
    if not page.total_count:
        return Reply(f"{sentences(empty, advice)}{note}", page.to_dict()).noting(advice)
    if not page.results:
        past = (
            f"Nothing is on this page: offset {page.offset} is past the last of {page.total_count}."
        )
        return Reply(paragraphs(heading + note, past), page.to_dict()).noting(past)
    text = paragraphs(heading + note, _fitted_rows(page, style, row), _footer(page, style))
    return Reply(text, page.to_dict())


def _fitted_rows(page: PaginatedResult[Item], style: Style, row: Row[Item]) -> str:
    budget = _BUDGET * max(1, page.limit / 50)
    if style.lean:
        budget = _LEAN_BUDGET * max(1, len(page.results) / 50)
    for width in _WIDTHS:
        numbered = enumerate(page, page.offset + 1)
        text = "\n\n".join(row(number, item, style, width) for number, item in numbered)
        if len(text) <= budget:
            break
    return text


def _footer(page: PaginatedResult[Any], style: Style) -> str:
    shown = f"Showing {page.offset + 1}-{page.offset + len(page.results)} of {page.total_count}."
    if page.next_cursor is None or page.next_offset is None:
        what = "the last page" if page.offset else "all"
        return style.faint(f"{shown} That is {what}.")
    cursor = style.argument("cursor", page.next_cursor)
    offset = style.argument("offset", page.next_offset)
    return f"{shown} For more, repeat this with {cursor} (or {offset})."
