"""The files on the branch. docs/sync.md describes their format."""

import hashlib
import json
import re
from typing import Any, NamedTuple

import msgspec

from lorepath.base import times
from lorepath.base.canonical import is_absolute
from lorepath.base.text import storable
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import Event, LinkRecord
from lorepath.errors import ValidationError
from lorepath.exchange.formats import jsonl

FORMAT = 1
MANIFEST = "lorepath.json"
FOLDER = "memories/"
PATH = re.compile(r"memories/[0-9a-f]{2}/[0-9a-f-]{32,36}\.md")
# What a marker says of its memory.
PURGED, WITHDRAWN = "purged", "withdrawn"

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_RULE = "---\n"
_TRAILER = "\n\n<!-- lorepath\n"
_LOCAL = ("kind", "project", "project_inferred", "origin")
_CHANGE = tuple[str, str, str, str | None, str | None]


class Document(NamedTuple):
    """One memory's file. A marker has only the id, and what has become of the memory."""

    id: str
    marker: str | None = None
    # With its earlier revisions.
    memory: MemoryRecord | None = None
    # The links that leave the memory.
    links: tuple[LinkRecord, ...] = ()
    # The rows of the feed that its revisions don't tell of.
    events: tuple[Event, ...] = ()


def path_of(id: str) -> str:
    """A file's path, which is safe on any system whatever the id."""
    name = id if _UUID.fullmatch(id) else hashlib.sha256(id.encode()).hexdigest()[:32]
    return f"{FOLDER}{name[:2]}/{name}.md"


def as_travelling(event: Event) -> Event:
    """An event without what only one store knows."""
    return event._replace(project=None, key=0, before=None)


def public_name(project: str) -> str:
    """A project's name on the branch. One that is named after a folder gives only the last part."""
    return project.rpartition("/")[2].removesuffix(".git") if is_absolute(project) else project


def manifest(project: str) -> bytes:
    return (
        json.dumps({"format": FORMAT, "project": public_name(project)}, indent=2).encode() + b"\n"
    )


def project_in(data: bytes | None, branch: str) -> str:
    """The project that a branch's manifest names. Raises unless we can read that branch."""
    try:
        facts = json.loads(data or "")
        format, project = int(facts["format"]), str(facts["project"])
    except (ValueError, TypeError, KeyError, RecursionError):
        raise ValidationError(
            f"The branch {branch} is not Lorepath's: it has no sound {MANIFEST}. Nothing was "
            "changed. Choose another with --branch."
        ) from None
    if format > FORMAT:
        raise ValidationError(f"The branch {branch} is from a newer Lorepath. Upgrade to sync.")
    return storable(project)


def written(document: Document) -> bytes:
    if document.memory is None:
        return _summed({"id": document.id, "marker": document.marker}, "", [])
    facts = _filled(jsonl.as_json(document.memory))
    content, revisions = facts.pop("content"), facts.pop("revisions", [])
    lines = [{"revision": revision} for revision in revisions]
    lines += [{"link": _filled(jsonl.as_json(link))} for link in document.links]
    lines += [
        {"change": [times.to_iso(event.at), event.author, event.action, event.other, event.detail]}
        for event in document.events
    ]
    return _summed(facts, content, lines)


def read(path: str, data: bytes) -> Document:
    """Raises `ValueError`, which says what is wrong."""
    if not data:
        raise ValueError("it is empty, or too large")
    summed, _, last_line = data.removesuffix(b"\n").rpartition(b"\n")
    if last_line != _sum(summed):
        raise ValueError("it is damaged, or was edited by hand")
    try:
        document = _parsed(summed.decode())
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise ValueError("it is not laid out as a memory") from None
    if path_of(document.id) != path:
        raise ValueError("it has another file's id")
    return document


def _parsed(text: str) -> Document:
    head, _, rest = text.removeprefix(_RULE).partition(f"\n{_RULE}")
    content, _, trailer = f"{rest}\n".rpartition(_TRAILER)
    pairs = (line.split(": ", 1) for line in head.split("\n"))
    facts = {name: json.loads(value) for name, value in pairs if name not in _LOCAL}
    id = storable(facts["id"])
    if facts.get("marker") in (PURGED, WITHDRAWN):
        return Document(id, facts["marker"])
    items: dict[str, list[Any]] = {"revision": [], "link": [], "change": []}
    for line in trailer.split("\n")[:-1]:
        ((kind, item),) = json.loads(line).items()
        items[kind].append(item)
    memory = jsonl.memory_of(facts | {"content": content, "revisions": items["revision"]})
    events = [
        Event(times.parse(at, "at"), storable(author), action, id, None, other, detail)
        for at, author, action, other, detail in msgspec.convert(items["change"], list[_CHANGE])
    ]
    return Document(id, None, memory, tuple(map(jsonl.link_of, items["link"])), tuple(events))


def _filled(facts: dict[str, Any]) -> dict[str, Any]:
    empty: tuple[object, ...] = (None, [], (), {})
    return {
        name: value for name, value in facts.items() if name not in _LOCAL and value not in empty
    }


def _summed(facts: dict[str, Any], content: str, lines: list[dict[str, Any]]) -> bytes:
    """Front matter whose values are JSON, the content, and a comment that ends in a checksum."""
    head = "".join(f"{name}: {_json(value)}\n" for name, value in facts.items())
    trailer = "".join(f"{_json(line)}\n".replace("-->", "--\\u003e") for line in lines)
    summed = f"{_RULE}{head}{_RULE}{content}{_TRAILER}{trailer}".removesuffix("\n").encode()
    return summed + b"\n" + _sum(summed) + b"\n"


def _json(value: object) -> str:
    return msgspec.json.encode(value, order="sorted").decode()


def _sum(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=4).hexdigest().encode() + b" -->"
