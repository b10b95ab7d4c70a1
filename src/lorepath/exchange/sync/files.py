"""Serializing and parsing the files on the sync branch. docs/sync.md describes their format."""

import hashlib
import json
import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import msgspec

from lorepath.base import times, validate
from lorepath.base.canonical import is_absolute
from lorepath.base.text import storable
from lorepath.domain.fields import strict_json
from lorepath.domain.memory import PURGED, WITHDRAWN, MemoryRecord, Redaction, Redactions
from lorepath.domain.records import Event, LinkRecord
from lorepath.domain.vocabulary import WRITABLE_TYPES
from lorepath.errors import ValidationError
from lorepath.exchange.formats import jsonl
from lorepath.history import checking, revisions
from lorepath.history.purges import Seen
from lorepath.upgrade import old_data

FORMAT = 2
MANIFEST = "lorepath.json"
# Vercel deploys every branch, whatever a commit's message says, unless this file turns that off.
NO_DEPLOYMENTS = {"vercel.json": b'{"git": {"deploymentEnabled": false}}\n'}
FOLDER = "memories/"
PATH = re.compile(r"memories/[0-9a-f]{2}/[0-9a-f-]{32,36}\.md")

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_RULE = "---\n"
_COMMENT = "\n<!-- lorepath\n"
_LOCAL = ("kind", "project", "project_inferred", "origin")
# The time, author, action, other memory, detail, version and link. Format 1 had the first five.
_Change = tuple[str, str, str, str | None, str | None, str | None, str | None]
_DEEPEST_JSON = 100
_NOT_A_MEMORY_FILE = "it is not in the format of a memory file"


class WrongChecksum(ValueError):
    """Raised for a file that something other than a sync has changed."""


class Manifest(NamedTuple):
    format: int
    project: str


class Document(NamedTuple):
    """One memory's file on the branch. A tombstone has a `marker`, its kind, and no `memory`."""

    id: str
    marker: str | None = None
    # Includes the earlier revisions.
    memory: MemoryRecord | None = None
    # The memory's outgoing links.
    links: tuple[LinkRecord, ...] = ()
    events: tuple[Event, ...] = ()
    # Redactions that the file's own rows have not had applied, for the stores that can apply them.
    redactions: Mapping[str, Redactions] = MappingProxyType({})
    # For a purge: the branch's project, who purged, and what they had seen. Format 1 has none.
    project: str | None = None
    author: str | None = None
    seen: Seen | None = None
    # Whether the file must be written again: it is damaged, edited by hand or in an older format.
    is_outdated: bool = False


def path_of(id: str) -> str:
    """Return the path of a memory's file. It is valid on every OS, whatever the id contains."""
    name = id if _UUID.fullmatch(id) else hashlib.sha256(id.encode()).hexdigest()[:32]
    return f"{FOLDER}{name[:2]}/{name}.md"


def without_local_fields(event: Event) -> Event:
    """Return `event` without its store-specific fields, as it is written to the branch."""
    return event._replace(project=None, other_project=None, key=0, before=None)


def identity_of(event: Event) -> tuple[object, ...]:
    """Return what is the same in every store's copy of an event, in any format."""
    return event.at, event.author, event.action, event.memory, event.other, event.detail


def public_name(project: str) -> str:
    """Return the project's name on the branch. A folder path is reduced to its last component."""
    return project.rpartition("/")[2].removesuffix(".git") if is_absolute(project) else project


def manifest(public_name: str) -> bytes:
    return json.dumps({"format": FORMAT, "project": public_name}, indent=2).encode() + b"\n"


def read_manifest(data: bytes | None, branch: str) -> Manifest:
    """Parse the branch's manifest. Raise if it is invalid or too new."""
    try:
        facts = json.loads(data or "")
        found = msgspec.convert([facts["format"], facts["project"]], Manifest)
    except (ValueError, TypeError, KeyError, RecursionError):
        raise ValidationError(
            f"The branch {branch} is not Lorepath's: it has no valid {MANIFEST}. Nothing was "
            "changed. Choose another with --branch."
        ) from None
    if found.format > FORMAT:
        raise ValidationError(f"The branch {branch} is from a newer Lorepath. Upgrade to sync.")
    return found._replace(project=storable(found.project))


def written(document: Document) -> bytes:
    redactions = [
        {"redaction": [row, *record]}
        for row, records in sorted(document.redactions.items())
        for record in records
    ]
    if document.memory is None:
        facts: dict[str, Any] = {"id": document.id, "marker": document.marker}
        if document.seen:
            facts |= {"project": document.project, "author": document.author, "seen": document.seen}
        return _with_checksum(facts, "", redactions)
    facts = _without_empty(jsonl.as_json(document.memory))
    content = facts.pop("content")
    lines = [{"revision": revision} for revision in facts.pop("revisions", [])]
    lines += [{"link": _without_empty(jsonl.as_json(link))} for link in document.links]
    lines += [{"change": _change(event)} for event in document.events]
    return _with_checksum(facts, content, lines + redactions)


def read(path: str, data: bytes) -> Document:
    """Parse and check a file. Raise `ValueError` with the reason if it is invalid."""
    if not data:
        raise ValueError("it is empty, or too large")
    summed, _, last_line = data.removesuffix(b"\n").rpartition(b"\n")
    if last_line != _checksum(summed):
        raise WrongChecksum("it is damaged")
    try:
        document = _parsed(summed.decode())
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        raise ValueError(_NOT_A_MEMORY_FILE) from None
    if path_of(document.id) != path:
        raise ValueError("its id does not match its file name")
    check(document)
    return document


def check(document: Document) -> None:
    """Raise `ValueError` with the reason if a file has values that no store may receive."""
    for records in document.redactions.values():
        checking.redactions(records)
    if (memory := document.memory) is None:
        return
    for fields in (revisions.fields_of(memory), *(revision.fields for revision in memory.earlier)):
        if fields.get("type", memory.type) not in WRITABLE_TYPES:
            raise ValueError("a revision has a type that only an import can give")
        if not fields.get("title", True) or not fields.get("content", True):
            raise ValueError("a revision has no title or no content")
        if fields.get("context") and validate.nests_deeper(fields["context"], _DEEPEST_JSON):
            raise ValueError("its context is nested too deeply")
    extras = [memory.extra, *(link.extra for link in document.links)]
    extras += [version.extra for link in document.links for version in link.versions]
    if any(extra and validate.nests_deeper(extra, _DEEPEST_JSON) for extra in extras):
        raise ValueError("its extra properties are nested too deeply")
    if memory.anchors and memory.anchors.keeping(lambda text: "\0" not in text) != memory.anchors:
        raise ValueError("an anchor has a NUL character")


def sections(text: str) -> tuple[str, str, str]:
    """Split a file into its front matter, its content, and all from its closing comment on."""
    head, _, rest = text.removeprefix(_RULE).partition(f"\n{_RULE}")
    content, found, trailer = f"{rest}\n".rpartition(_COMMENT)
    if not found or not text.startswith(_RULE):
        raise ValueError("its front matter or its closing comment is missing")
    return head, content.removesuffix("\n"), trailer


def _parsed(text: str) -> Document:
    head, content, trailer = sections(text)
    pairs = (line.split(": ", 1) for line in head.split("\n"))
    facts = {name: json.loads(value) for name, value in pairs}
    id = storable(facts["id"])
    items: dict[str, list[Any]] = {"revision": [], "link": [], "change": [], "redaction": []}
    for line in trailer.split("\n")[:-1]:
        ((kind, item),) = json.loads(line).items()
        items[kind].append(item)
    redactions: dict[str, Redactions] = {}
    for row, *record in strict_json({"all": items["redaction"]})["all"]:
        redactions[str(row)] = (*redactions.get(row, ()), msgspec.convert(record, Redaction))
    if facts.get("marker") in (PURGED, WITHDRAWN):
        facts = strict_json(facts)
        seen = msgspec.convert(facts.get("seen"), Seen | None)
        project, author = (
            msgspec.convert(facts.get(name), str | None) for name in ("project", "author")
        )
        return Document(
            id, facts["marker"], redactions=redactions, project=project, author=author, seen=seen
        )
    facts = {name: value for name, value in facts.items() if name not in _LOCAL}
    memory = jsonl.memory_of(facts | {"content": content, "revisions": items["revision"]})
    links = tuple(map(jsonl.link_of, items["link"]))
    events = tuple(_event(id, change) for change in items["change"])
    return Document(id, None, old_data.convert_memory(memory), links, events, redactions)


def _change(event: Event) -> _Change:
    at = times.to_iso(event.at)
    return at, event.author, event.action, event.other, event.detail, event.version, event.link


def _event(id: str, change: list[Any]) -> Event:
    given = msgspec.convert([*change, None, None][:7], _Change)
    at, author, action = map(storable, given[:3])
    other, detail, version, link = (text and storable(text) for text in given[3:])
    return Event(
        times.parse(at, "at"),
        author,
        action,
        memory=id,
        other=other,
        detail=detail,
        version=version,
        link=link,
    )


def _without_empty(facts: dict[str, Any]) -> dict[str, Any]:
    empty: tuple[object, ...] = (None, [], (), {})
    return {
        name: value for name, value in facts.items() if name not in _LOCAL and value not in empty
    }


def _with_checksum(facts: dict[str, Any], content: str, lines: list[dict[str, Any]]) -> bytes:
    """Serialize a file: front matter (JSON values), content, and a comment with a checksum."""
    head = "".join(f"{name}: {_json(value)}\n" for name, value in facts.items())
    trailer = "".join(f"{_json(line)}\n".replace("-->", "--\\u003e") for line in lines)
    summed = f"{_RULE}{head}{_RULE}{content}\n{_COMMENT}{trailer}".removesuffix("\n").encode()
    return summed + b"\n" + _checksum(summed) + b"\n"


def _json(value: object) -> str:
    return msgspec.json.encode(value, order="sorted").decode()


def _checksum(data: bytes) -> bytes:
    return hashlib.blake2b(data, digest_size=4).hexdigest().encode() + b" -->"
