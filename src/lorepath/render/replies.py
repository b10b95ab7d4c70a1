"""Replies about one memory or relationship, and store statistics, as text and as JSON."""

import json
from dataclasses import replace
from itertools import islice
from typing import Any

from lorepath import limits
from lorepath.base import validate
from lorepath.base.secrets import MASK
from lorepath.base.text import counted, masked_json, printable, sentences
from lorepath.model import UNCHANGED, Memory, Node, Relation, Relationship
from lorepath.render.paths import arrow, evidence
from lorepath.render.rows import relationship, source_of, target_of
from lorepath.render.style import (
    MODEL,
    PLAIN,
    Reply,
    Style,
    line,
    paragraphs,
    shown_id,
    solved,
    stale,
    status_of,
)
from lorepath.results import Deleted, Restored, Statistics

# The memory fields that are returned in the reply to a write.
RECEIPT = ("id", "type", "title", "tags", "created_at", "updated_at", "project", "revision")

# The memory fields that the reply with one section leaves out.
NOT_IN_SECTION = ("summary", "context")

_CONTEXT_NAMES = {
    "project_path": "Project",
    "files_involved": "Files",
    "languages": "Languages",
    "frameworks": "Frameworks",
    "technologies": "Technologies",
    "git_branch": "Branch",
}
_IF_SIMILAR = (
    "If one says the same, merge them. If one is now outdated, link this to it with REPLACES."
)
_CONTEXT_LINES = 30
_LEAN_CONTEXT = 9_000
_LEAN_OUTLINE = 11_000
_LEAST_WINDOW = 100
_SENTENCE = 160
_LINKS_NAMED = 20
_TYPES_LISTED = 200


def stored(memory: Memory, style: Style) -> Reply:
    def warnings(style: Style) -> list[str]:
        duplicates = memory.duplicates or []
        solutions = {hit.id: hit.solved_by for hit in memory.similar or ()}
        lines = []
        for one in duplicates:
            lines.append(f"Another memory has the same title and content: {style.named(one)}")
            lines += [f"  {mark}" for mark in solved(solutions.get(one.id), style)]
        named = {one.id for one in duplicates}
        similar = [hit for hit in memory.similar or () if hit.id not in named]
        for hit in similar:
            name = style.named(Node(hit.id, hit.title))
            lines.append(f"Similar: {name}: {line(hit.snippet, 160)}")
            lines += [f"  {mark}" for mark in solved(hit.solved_by, style)]
        if similar:
            lines.append(_IF_SIMILAR)
        return lines

    lines = [f"Memory stored successfully with ID: {memory.id}", *warnings(style)]
    if memory.relationships:
        lines += _links(memory, memory.relationships[:_LINKS_NAMED], style)
    data = _receipt(memory, "duplicates", "similar", "relationships", "note")
    return Reply(paragraphs("\n".join(lines), memory.note), data).noting(*warnings(MODEL))


def updated(memory: Memory) -> Reply:
    outcome = "unchanged" if memory.note == UNCHANGED else "updated successfully"
    text = f"Memory {outcome}: {shown_id(memory.id)}"
    if memory.note:
        text += f"\n{memory.note}"
    if memory.unblocked:
        named = [PLAIN.named(node) for node in memory.unblocked[:_LINKS_NAMED]]
        text += f"\nUnblocked ({len(memory.unblocked):,}): {', '.join(named)}"
    return Reply(text, _receipt(memory, "note", "unblocked"))


def deleted(memory: Deleted) -> Reply:
    hint = "Until it is purged, `lorepath restore` can undo this."
    text = f"Memory deleted successfully: {shown_id(memory.id)}\n{hint}"
    data = {"id": memory.id, "title": memory.name}
    return Reply(paragraphs(text, memory.note), data).noting(memory.note, hint)


def restored(result: Restored, style: Style) -> Reply:
    name = style.named(Node(result.id, result.title))
    lines = [f"Restored {name} with {counted(result.relationships, 'relationship')}."]
    for link in result.refused:
        lines.append(f"Not restored, as it would close a cycle: {relationship(link, style)}")
    return Reply(paragraphs("\n".join(lines), result.note), result.to_dict())


def linked(link: Relationship, style: Style) -> Reply:
    text = f"Relationship created successfully: {shown_id(link.id)}\n{relationship(link, style)}"
    return Reply(paragraphs(text, link.note), link.to_dict())


def unlinked(link: Relationship, style: Style) -> Reply:
    heading = f"Relationship deleted successfully: {shown_id(link.id)}"
    hint = "It has ended, and stays in the history."
    return Reply(f"{heading}\n{relationship(link, style)}\n{hint}", link.to_dict()).noting(hint)


def whole(memory: Memory, style: Style, content_offset: int = 0, *, reveal: bool = False) -> Reply:
    """Render a memory or its section, with the slice of content from `content_offset` on."""
    if memory.section is not None:
        memory = replace(memory, summary=None, context={}, outline=None, implied_links=None)
        memory = replace(memory, relationships=None, relationships_total=None)
    # Mask the whole content first, since a slice may cut a secret in two.
    stored = {name: getattr(memory, name) for name in ("title", "summary", "content", "context")}
    if not reveal and (shown := masked_json(stored)) != stored:
        hint = "`--reveal` shows it." if style.flags else "Never write the mask back."
        note = sentences(memory.note, f"A secret is shown as {MASK}. {hint}")
        memory = replace(memory, **shown, note=note)
    start = validate.integer(content_offset, "content_offset", 0)
    size = limits.CONTENT_WINDOW
    reply = _with_window(memory, style, start, size)
    # The text around the content is bounded, so shrinking the window makes the reply fit.
    while (
        style.lean and size > _LEAST_WINDOW and (excess := len(reply.text) - limits.LEAN_TEXT) > 0
    ):
        size = len(reply.data["content"])
        size = max(size - excess, size // 2, _LEAST_WINDOW)
        reply = _with_window(memory, style, start, size)
    return reply


def _with_window(memory: Memory, style: Style, start: int, size: int) -> Reply:
    window = memory.content[start : start + size]
    end = start + len(window)
    next_offset = end if end < len(memory.content) else None

    content = f"{style.strong('Content:')}\n{printable(window)}"
    if start or next_offset:
        place = f"Characters {start} to {end} of {len(memory.content)}."
        content += f"\n[{sentences(place, _read_on(memory, next_offset, style))}]"
    text = paragraphs(
        memory.summary and f"{style.strong('Summary:')} {line(memory.summary, limits.SUMMARY)}",
        _facts(memory, style),
        content,
        _context(memory.context, style),
        _relationships(memory, style),
        _implied_links(memory, style),
        _outline(memory, style),
        memory.note,
    )
    data = memory.to_dict() | {
        "content": window,
        "content_length": len(memory.content),
        "next_content_offset": next_offset,
    }
    if memory.section is not None:
        data = {name: value for name, value in data.items() if name not in NOT_IN_SECTION}
    read_on = _read_on(memory, next_offset, MODEL)
    return Reply(text, data).noting(read_on, _more_links(memory, MODEL))


def _read_on(memory: Memory, offset: int | None, style: Style) -> str | None:
    if offset is None:
        return None
    section = "" if memory.section is None else " and the same section"
    return f"Read on with {style.argument('content_offset', offset)}{section}."


def statistics(counts: Statistics) -> Reply:
    relationship_types = islice(counts.relationships_by_type.items(), _TYPES_LISTED)
    lines = [
        f"Total Memories: {counts.total_memories}",
        *(f"- {type}: {count}" for type, count in counts.memories_by_type.items()),
        f"Total Relationships: {counts.total_relationships}",
        *(f"- {type}: {count}" for type, count in relationship_types),
        f"Ended Relationships: {counts.ended_relationships}",
        f"Deleted Memories: {counts.deleted_memories}",
        f"Average Importance: {counts.average_importance:.2f}",
        f"Average Confidence: {counts.average_confidence:.2f}",
    ]
    return Reply("\n".join(lines), counts.to_dict())


def _receipt(memory: Memory, *more: str) -> dict[str, Any]:
    data = memory.to_dict()
    return {name: data[name] for name in (*RECEIPT, *more) if name in data}


def _facts(memory: Memory, style: Style) -> str:
    heading = style.strong(f"Memory: {line(memory.title, limits.TITLE)}")
    lines = [f"{heading} {style.id(memory.id)}"]
    lines += [f"Solved by: {style.named(solution)}" for solution in memory.solved_by or ()]
    if memory.section is None:
        lines += _properties(memory, style)
    else:
        lines.append(f"Section: {line(memory.section, limits.TITLE)}")
    if memory.superseded_by:
        lines.append(f"Superseded by: {style.named(memory.superseded_by)}")
    return "\n".join([*lines, *stale(memory.stale)])


def _properties(memory: Memory, style: Style) -> list[str]:
    lines = [
        f"Type: {memory.type}",
        f"Created: {memory.created_at.isoformat(' ')}",
        f"Updated: {memory.updated_at.isoformat(' ')}",
        f"Importance: {memory.importance}",
    ]
    if memory.tags or not style.lean:
        lines.append(f"Tags: {line(', '.join(memory.tags), 2_000) or 'None'}")
    if memory.project and memory.project != memory.context.get("project_path"):
        lines.append(f"Project: {line(memory.project, 300)}")
    if memory.revision > 1 or memory.author:
        by = f", by {line(memory.author, 250)}" if memory.author else ""
        lines.append(f"Revision: {memory.revision}{by}")
    if status := status_of(memory):
        lines.append(f"Status: {status}")
    if memory.withheld:
        lines.append(f"Not synced: {memory.withheld}")
    return lines


def _context(context: dict[str, Any], style: Style) -> str | None:
    filled = [(name, value) for name, value in context.items() if value not in (None, "", [], {})]
    if not filled:
        return None
    lines = [style.strong("Context:")]
    width = 300
    if style.lean:
        # A lean reply has no JSON with the full context, so its text shows more.
        width = max(width, _LEAN_CONTEXT // len(filled))
    for name, value in filled[:_CONTEXT_LINES]:
        shown_name = _CONTEXT_NAMES.get(name) or line(name, 60)
        lines.append(f"  {shown_name}: {line(_as_text(value), width)}")
    if len(filled) > _CONTEXT_LINES:
        lines.append(f"  and {len(filled) - _CONTEXT_LINES} more")
    return "\n".join(lines)


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return json.dumps(value, ensure_ascii=False)


def _relationships(memory: Memory, style: Style) -> str | None:
    if not memory.relationships:
        return None
    lines = _links(memory, memory.relationships, style)
    if more := _more_links(memory, style):
        lines.append(f"  and {more}")
    return "\n".join(lines)


def _implied_links(memory: Memory, style: Style) -> str | None:
    if not memory.implied_links:
        return None
    lines = [style.strong("Implied links, from the texts:")]
    for hop in memory.implied_links:
        assert hop.relation
        lines.append(f"  {style.accent(arrow(hop.relation))} {style.named(hop.node)}")
        if said := evidence(hop.relation, (memory.title, hop.node.name)):
            lines.append("    " + style.faint(f'"{line(said, _SENTENCE)}"'))
    return "\n".join(lines)


def _outline(memory: Memory, style: Style) -> str | None:
    if memory.outline is None:
        return None
    lines = [style.strong("Outline:" if memory.outline else "This node has no children.")]
    size = 0
    for number, item in enumerate(memory.outline):
        lines.append(f"{'  ' * item.depth}- {style.named(Node(item.id, item.title))}")
        size += len(lines[-1])
        if style.lean and size > _LEAN_OUTLINE and (more := len(memory.outline) - number - 1):
            lines.append(f"and {more} more. Use a smaller depth, or start at a child node.")
            break
    return "\n".join(lines)


def _links(memory: Memory, links: list[Relationship], style: Style) -> list[str]:
    lines = [style.strong(f"Relationships ({memory.relationships_total}):")]
    for link in links:
        outgoing = link.from_memory_id == memory.id
        other = target_of(link) if outgoing else source_of(link)
        hop = arrow(Relation.of(link.type, link.label, outgoing=outgoing))
        lines.append(f"  {style.accent(hop)} {style.named(other)}")
    return lines


def _more_links(memory: Memory, style: Style) -> str | None:
    more = (memory.relationships_total or 0) - len(memory.relationships or ())
    if not more:
        return None
    lister = "`lorepath related`" if style.flags else "get_related_memories"
    return f"{more} more relationships, which {lister} lists."
