"""Secrets, redactions, purges, and changes to many memories at once, as text."""

from typing import Any

from lorepath.base.text import counted, printable
from lorepath.edits.secrets import redact_command
from lorepath.model import Hit, Node, PaginatedResult
from lorepath.render import pages, replies, rows
from lorepath.render.reviews import change
from lorepath.render.style import Reply, Style, paragraphs
from lorepath.results import DeletedMany, Redacted, Restored, Undone

_WIDTH = 120
_DRY_RUN_HINT = "Nothing was changed. Add --yes to do it."


def secrets(page: PaginatedResult[Hit], style: Style) -> Reply:
    heading = f"Found {_memories(page.total_count)} with a secret. `lorepath redact ID` erases it:"
    return pages.of_rows(page, style, rows.hit, heading=heading, empty="No secrets found.")


def redacted(result: Redacted, style: Style) -> Reply:
    lines = [result.note]
    if result.memories or result.relationships:
        links = counted(result.relationships, "relationship")
        lines = [f"Erased for good from {_memories(len(result.memories))} and {links}."]
        lines += [f"- {style.named(node)}" for node in result.memories]
        lines += [result.note, "If it was a secret, change it too: others may have read it."]
        lines += _copies(result.copies)
    return Reply("\n".join(filter(None, lines)), result.to_dict())


def purged(count: int, survivors: list[Node], copies: list[str], style: Style) -> Reply:
    lines = [f"Erased {_memories(count)} for good."]
    data: dict[str, Any] = {"purged": count}
    if survivors:
        data["survivors"] = [node.to_dict() for node in survivors]
        commands = ", ".join(redact_command(node.id) for node in survivors)
        data["note"] = (
            f"A merge copied text to other memories. To erase a secret there: {commands}."
        )
        lines.append("A merge copied text to these. Add a TEXT to erase more than their secrets:")
        lines += [f"  {style.named(node)}: {redact_command(node.id)}" for node in survivors]
    if copies:
        data["copies"] = copies
    return Reply("\n".join([*lines, *_copies(copies)]), data)


def deleted(result: DeletedMany, style: Style) -> Reply:
    verb = "Would delete" if result.dry_run else "Deleted"
    lines = [style.strong(f"{verb} {_memories(len(result.memories))}.")]
    lines += [f"- {style.named(node)}" for node in result.memories]
    hint = _DRY_RUN_HINT if result.dry_run else "Until a purge, `lorepath restore` can undo this."
    text = paragraphs("\n".join(lines), result.note, hint if result.memories else None)
    return Reply(text, result.to_dict())


def restored(results: list[Restored], style: Style) -> Reply:
    text = "\n".join(replies.restored(result, style).text for result in results)
    return Reply(text, {"restored": [result.to_dict() for result in results]})


def undone(result: Undone, style: Style) -> Reply:
    verb = "Would undo" if result.dry_run else "Undid"
    taken = [style.strong(f"{verb} {counted(len(result.changes), 'change')}.")]
    taken += [change(number, one, style, _WIDTH) for number, one in enumerate(result.changes, 1)]
    left = [change(number, one, style, _WIDTH) for number, one in enumerate(result.left, 1)]
    text = paragraphs(
        "\n".join(taken),
        "\n".join([style.strong("Left as they are:"), *left]) if left else None,
        result.note,
        _DRY_RUN_HINT if result.dry_run and result.changes else None,
    )
    return Reply(text, result.to_dict())


def _copies(copies: list[str]) -> list[str]:
    if not copies:
        return []
    heading = "These earlier copies may still hold the text. Delete them to be rid of it:"
    return [heading, *(f"  {printable(copy)}" for copy in copies)]


def _memories(count: int) -> str:
    return counted(count, "memory", "memories")
