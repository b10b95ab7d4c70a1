"""Listing and rewriting all user-written text in a memory or link, as redaction needs to."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from lorepath.base import validate
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import LinkRecord, Row

Change = Callable[[str], str]


def of_row(row: Row) -> list[str]:
    """Return a row's texts, excluding those of its earlier versions."""
    if isinstance(row, LinkRecord):
        texts = [row.id, row.label, row.context or "", row.sentence or ""]
    else:
        texts = [row.id, row.title, row.summary or "", row.content, *row.tags]
        texts += [row.project or "", row.author or ""]
        if row.context:
            texts += of_json(row.context)
    if row.extra:
        texts += of_json(row.extra)
    return texts


def changed_memory(memory: MemoryRecord, change: Change, change_tag: Change) -> MemoryRecord:
    took_in = memory.took_in and {
        id: replace(
            one,
            tags=validate.tag_forms(map(change_tag, one.tags)),
            files=tuple(map(change, one.files)),
        )
        for id, one in memory.took_in.items()
    }
    mirror = memory.mirror
    if mirror.fields or mirror.aliases or mirror.file:
        # These fields copy the source's text. Only nodes gone from their source are changed here.
        fields = changed_json(dict(mirror.fields), change)
        file = mirror.file and replace(mirror.file, path=change(mirror.file.path), links=())
        mirror = mirror._replace(
            fields=fields, aliases=tuple(map(change, mirror.aliases)), file=file
        )
    changed = replace(
        memory,
        title=change(memory.title),
        content=change(memory.content),
        summary=memory.summary and change(memory.summary),
        project=memory.project and change(memory.project),
        tags=validate.tag_forms(map(change_tag, memory.tags)),
        context=changed_json(memory.context, change),
        extra=changed_json(memory.extra, change),
        took_in=took_in,
        mirror=mirror,
    )
    anchors = memory.anchors and memory.anchors.keeping(lambda text: change(text) == text)
    return replace(changed, anchors=anchors and anchors.still_in(changed.anchored_text))


def of_json(value: Any, name: str = "") -> Iterator[str]:
    """Yield a JSON value's strings as `name: value`, since the name may identify a secret."""
    if isinstance(value, dict):
        for inner_name, inner in value.items():
            yield from of_json(inner, inner_name)
    elif isinstance(value, list) and value:
        for inner in value:
            yield from of_json(inner, name)
    else:
        yield f"{name}: {value}" if isinstance(value, str) else name


def changed_json(value: Any, change: Change) -> Any:
    if isinstance(value, dict):
        return {change(name): changed_json(inner, change) for name, inner in value.items()}
    if isinstance(value, list):
        return [changed_json(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value
