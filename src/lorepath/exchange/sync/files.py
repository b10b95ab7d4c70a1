"""Serializing and parsing the files on the sync branch. docs/sync.md describes their format."""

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
# The kinds of tombstone: a file with only an id, left where a memory was removed from the branch.
PURGED, WITHDRAWN = "purged", "withdrawn"

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_RULE = "---\n"
_TRAILER = "\n\n<!-- lorepath\n"
_LOCAL = ("kind", "project", "project_inferred", "origin")
_CHANGE = tuple[str, str, str, str | None, str | None]


class Document(NamedTuple):
    """One memory's file on the branch. A tombstone has only `id` and its kind, `marker`."""

    id: str
    marker: str | None = None
    # Includes the earlier revisions.
    memory: MemoryRecord | None = None
    # The memory's outgoing links.
    links: tuple[LinkRecord, ...] = ()
    # The change feed events that can't be derived from the revisions.
    events: tuple[Event, ...] = ()


def path_of(id: str) -> str:
    """Return the path of a memory's file. It is valid on every OS, whatever the id contains."""
    name = id if _UUID.fullmatch(id) else hashlib.sha256(id.encode()).hexdigest()[:32]
    return f"{FOLDER}{name[:2]}/{name}.md"


def as_travelling(event: Event) -> Event:
    """Return `event` without its store-specific fields, as it is written to the branch."""
    return event._replace(project=None, key=0, before=None)


def public_name(project: str) -> str:
    """Return the project's name on the branch. A folder path is reduced to its last component."""
    return project.rpartition("/")[2].removesuffix(".git") if is_absolute(project) else project


def manifest(project: str) -> bytes:
    return (
        json.dumps({"format": FORMAT, "project": public_name(project)}, indent=2).encode() + b"\n"
    )


def project_in(data: bytes | None, branch: str) -> str:
    """Return the project named in the branch's manifest. Raise if that is invalid or too new."""
    try:
        facts = json.loads(data or "")
        format, project = int(facts["format"]), str(facts["project"])
    except (ValueError, TypeError, KeyError, RecursionError):
        raise ValidationError(
            f"The branch {branch} is not Lorepath's: it has no valid {MANIFEST}. Nothing was "
            "changed. Choose another with --branch."
        ) from None
    if format > FORMAT:
        raise ValidationError(f"The branch {branch} is from a newer Lorepath. Upgrade to sync.")
    return storable(project)


def written(document: Document) -> bytes:
    if document.memory is None:
        return _with_checksum({"id": document.id, "marker": document.marker}, "", [])
    facts = _without_empty(jsonl.as_json(document.memory))
    content, revisions = facts.pop("content"), facts.pop("revisions", [])
    lines = [{"revision": revision} for revision in revisions]
    lines += [{"link": _without_empty(jsonl.as_json(link))} for link in document.links]
    lines += [
        {"change": [times.to_iso(event.at), event.author, event.action, event.other, event.detail]}
        for event in document.events
    ]
    return _with_checksum(facts, content, lines)


def read(path: str, data: bytes) -> Document:
    """Parse a file from the branch. Raise `ValueError` with the reason if it is invalid."""
    if not data:
        raise ValueError("it is empty, or too large")
    summed, _, last_line = data.removesuffix(b"\n").rpartition(b"\n")
    if last_line != _checksum(summed):
        raise ValueError("it is damaged, or was edited by hand")
    try:
        document = _parsed(summed.decode())
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise ValueError("it is not in the format of a memory file") from None
    if path_of(document.id) != path:
        raise ValueError("its id does not match its file name")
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


def _without_empty(facts: dict[str, Any]) -> dict[str, Any]:
    empty: tuple[object, ...] = (None, [], (), {})
    return {
        name: value for name, value in facts.items() if name not in _LOCAL and value not in empty
    }


def _with_checksum(facts: dict[str, Any], content: str, lines: list[dict[str, Any]]) -> bytes:
    """Serialize a file: front matter (JSON values), content, and a comment with a checksum."""
    head = "".join(f"{name}: {_json(value)}\n" for name, value in facts.items())
    trailer = "".join(f"{_json(line)}\n".replace("-->", "--\\u003e") for line in lines)
    summed = f"{_RULE}{head}{_RULE}{content}{_TRAILER}{trailer}".removesuffix("\n").encode()
    return summed + b"\n" + _checksum(summed) + b"\n"


def _json(value: object) -> str:
    return msgspec.json.encode(value, order="sorted").decode()


def _checksum(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=4).hexdigest().encode() + b" -->"
