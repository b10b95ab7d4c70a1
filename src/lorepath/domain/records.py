"""The rows that stores hold and hand back. Times are microseconds since 1970, in UTC.

A *key* is a whole number that a store gives to each memory and link, from one sequence that rises
in commit order and is never reused. Algorithms work on keys; users see only ids.
"""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from lorepath.base.folding import fold
from lorepath.base.spelling import file_lines, folder_form
from lorepath.base.text import caseless, one_line
from lorepath.domain.vocabulary import TWO_WAY
from lorepath.limits import SNIPPET

if TYPE_CHECKING:
    from hashlib import blake2b

# The `valid_from` of a link that is being imported and has no time of its own.
UNTIMED = -(2**62)

DEFAULT_IMPORTANCE = 0.5
DEFAULT_STRENGTH = 0.5
DEFAULT_CONFIDENCE = 0.8

# In place of a project's name: none.
GLOBAL = "global"

# In a node's `extra`: the workspaces that have it besides its origin.
SHARERS = "also_in_workspaces"
# Also there: its fields, a note's other names and the state of its file, and the ids of a Tana
# node's children in their order.
FIELDS = "field_values"
ALIASES = "note_aliases"
FILE = "note_file"
CHILDREN = "children_in_order"
# Also there: what else its tags answer to, that its source has lost it, and that the user has
# restored it since.
TAG_ALIASES = "tag_aliases"
GONE = "gone"
RESTORED_BY_USER = "restored_by_user"
# In a reference's `extra`: the sentence in which it stands.
SENTENCE = "sentence"
# In the `extra` of a link from a shared node: the workspaces that have it.
CLAIMANTS = "workspaces"

# In a merged memory's `extra`: the id of the one that took it in. In that one's: what each brought.
MERGED_INTO = "merged_into"
TOOK_IN = "took_in"

# All of those, which another program's property must not be taken for.
OUR_EXTRAS = frozenset(
    {SHARERS, FIELDS, ALIASES, FILE, CHILDREN, TAG_ALIASES, GONE, RESTORED_BY_USER}
    | {SENTENCE, CLAIMANTS, MERGED_INTO, TOOK_IN}
)

REVISED_FIELDS = (
    *("type", "title", "content", "summary", "tags", "importance", "context"),
    *("project", "project_inferred", "status"),
)
# An earlier text in parts: pieces of its own, and the bounds of stretches of the next text.
Delta = list[str | tuple[int, int]]

# The ids of a link's ends, its type and its label.
Identity = tuple[str, str, str, str]

# A fingerprint is 32 bits of the title's hash, followed by this many of the content's.
_CONTENT_BITS = 20


class RevisionRecord(NamedTuple):
    """An earlier version of a memory."""

    number: int
    updated: int
    author: str | None
    # Those of `REVISED_FIELDS` that differ from the next version's. The content is a `Delta`.
    fields: dict[str, Any]


class Event(NamedTuple):
    """A row of the feed."""

    at: int
    author: str
    action: str
    # Its id and its project key then. None for an import.
    memory: str | None = None
    project: str | None = None
    # The id of a link's target, or of a memory that was taken in.
    other: str | None = None
    # A link's type, or what an import did.
    detail: str | None = None
    key: int = 0


@dataclass(slots=True, kw_only=True)
class MemoryRecord:
    """A memory, whole."""

    id: str
    type: str
    title: str
    content: str
    created: int
    updated: int
    summary: str | None = None
    tags: tuple[str, ...] = ()
    importance: float = DEFAULT_IMPORTANCE
    context: dict[str, Any] = field(default_factory=dict)
    # The project that it was given. With none, a path in its context stands in for it.
    project: str | None = None
    # True if that is only the repository in which the path in its context lay.
    project_inferred: bool = False
    # `open` or `done`.
    status: str | None = None
    # What an import brought that has no field of its own. It is kept so that nothing is lost.
    extra: dict[str, Any] = field(default_factory=dict)
    # The Tana workspace, or the folder of notes, that the memory came from.
    origin: str | None = None
    # When it was deleted, if it is.
    deleted: int | None = None
    # When it was last brought back, so that an import does not repeat the deletion. An export
    # leaves it out, since a restore is to leave no trace.
    restored: int | None = None
    # The number of this version, and who wrote it if that is known.
    revision: int = 1
    author: str | None = None
    # Earlier versions that go with it: into a store, or out in an export. A store reads none.
    earlier: Sequence[RevisionRecord] = field(default=(), compare=False)
    # Filled in by the store when it is read.
    key: int = field(default=0, compare=False)

    @property
    def context_path(self) -> str | None:
        """The `project_path` in its context, as a filter by path compares it."""
        if not self.context:
            return None
        path = self.context.get("project_path")
        if not isinstance(path, str) or not path.strip():
            return None
        return folder_form(path)

    @property
    def project_key(self) -> str | None:
        """The name or path under which a store files it. None if it is global."""
        key = self.project or self.context_path
        return None if key == GLOBAL else key

    @property
    def files(self) -> list[str]:
        """The paths of the files that it is about."""
        listed = self.context.get("files_involved")
        return [listed] if isinstance(listed, str) else _texts(listed)

    @property
    def file_lines(self) -> str | None:
        """What a filter by files looks in."""
        return file_lines(self.files) if self.context else None

    @property
    def tag_keys(self) -> tuple[str, ...]:
        """What a store finds it by: its tags, their ids and those they extend, and some marks."""
        if not self.extra:
            return self.tags
        keys = [*self.tags, *_texts(self.extra.get(TAG_ALIASES))]
        keys += map(sharer_tag, _texts(self.extra.get(SHARERS)))
        keys += map(alias_tag, self.aliases)
        for label, values in self.fields.items():
            keys += [field_tag(label, value) for value in values]
        return tuple(dict.fromkeys(keys))

    @property
    def fields(self) -> dict[str, list[str]]:
        """The values of each field of a node from a synced source."""
        fields = self.extra.get(FIELDS)
        if not isinstance(fields, dict):
            return {}
        return {label: _texts(values) for label, values in fields.items()}

    @property
    def first_revision_replaced(self) -> int:
        """When it is written, the revisions that a store has from this number on go."""
        return min((revision.number for revision in self.earlier), default=self.revision)

    @property
    def merged_into(self) -> str | None:
        """The id of the memory that holds it now."""
        holder = self.extra.get(MERGED_INTO)
        return holder if self.deleted is not None and isinstance(holder, str) else None

    @property
    def aliases(self) -> list[str]:
        return _texts(self.extra.get(ALIASES))

    @property
    def children(self) -> list[str]:
        return _texts(self.extra.get(CHILDREN))

    @property
    def fingerprint(self) -> int:
        """A hash that sorts by title first, so one index finds both equal titles and duplicates."""
        content_hash = zlib.crc32(self.content.encode()) >> (32 - _CONTENT_BITS)
        return _title_hash(self.title) | content_hash


@dataclass(slots=True, kw_only=True)
class LinkRecord:
    """A link, whole. It held from `valid_from` until `valid_until`, and holds if that is None."""

    id: str
    from_id: str
    to_id: str
    type: str
    valid_from: int
    # When it was first written down.
    recorded: int
    # When its strength, confidence or context was last set. None where that is not known, as for
    # a link from format 1 or from another program's file.
    updated: int | None = None
    # The name of a Tana field.
    label: str = ""
    strength: float = DEFAULT_STRENGTH
    confidence: float = DEFAULT_CONFIDENCE
    context: str | None = None
    valid_until: int | None = None
    # The id of the link that took its place.
    invalidated_by: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    # True while either end is a deleted memory.
    hidden: bool = False
    # Its own key and those of its ends, filled in by the store when it is read.
    key: int = field(default=0, compare=False)
    source: int = field(default=0, compare=False)
    target: int = field(default=0, compare=False)

    @property
    def current(self) -> bool:
        return self.valid_until is None and not self.hidden

    @property
    def ends(self) -> tuple[int, int]:
        return self.source, self.target

    @property
    def evidence(self) -> str | None:
        text = self.context or self.extra.get(SENTENCE)
        return one_line(text, SNIPPET) if isinstance(text, str) and text.strip() else None

    @property
    def identity(self) -> Identity:
        """At most one current link has each identity."""
        if self.type in TWO_WAY and self.to_id < self.from_id:
            return (self.to_id, self.from_id, self.type, self.label)
        return (self.from_id, self.to_id, self.type, self.label)

    def ended_at(self, moment: int) -> "LinkRecord":
        """This link, ended then unless it had ended already. None ends before it has begun."""
        if self.valid_until is not None:
            return self
        return replace(self, valid_until=max(moment, self.valid_from))


Row = MemoryRecord | LinkRecord


class Ref(NamedTuple):
    """Enough of a memory to name it."""

    key: int
    id: str
    title: str
    type: str
    created: int
    deleted: bool


class Step(NamedTuple):
    """A link as seen from one of its ends, `near`."""

    near: int
    far: int
    type: str
    outgoing: bool
    label: str
    strength: float

    @property
    def link_ends(self) -> tuple[int, int]:
        """The link's source and target."""
        return (self.near, self.far) if self.outgoing else (self.far, self.near)

    def reversed(self) -> "Step":
        """The same link, as seen from its other end."""
        return self._replace(near=self.far, far=self.near, outgoing=not self.outgoing)


class Vectors(NamedTuple):
    """The embeddings of one memory's passages. Empty `data` says that an edit has outdated them."""

    key: int
    model: str
    data: bytes
    # From the key sequence, when they were written.
    stamp: int = 0


# Marks, which stand in the index of tags. No tag of a user's begins with `#`.


def sharer_tag(root: str) -> str:
    """What a workspace finds its shared nodes by."""
    return f"#shared with {root}"


def alias_tag(alias: str) -> str:
    return f"#alias {_text_hash(alias)}"


def field_tag(label: str, value: str) -> str:
    return f"#field {_text_hash(label, value)}"


def _text_hash(*texts: str) -> str:
    """Short however long they are, and the same whatever their case and their white space."""
    forms = [" ".join(caseless(text).split()) for text in texts]
    return _blake2b()("\n".join(forms).encode(errors="replace"), digest_size=10).hexdigest()


@cache
def _blake2b() -> "type[blake2b]":
    """`hashlib` is slow to load, and most commands need none of it."""
    from hashlib import blake2b

    return blake2b


def _texts(value: object) -> list[str]:
    """The texts in a list. What an import has brought may be anything."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, str)]


def end_keys(links: Iterable[LinkRecord]) -> set[int]:
    """The keys of the memories at both ends of these links."""
    return {key for link in links for key in (link.source, link.target)}


def stable_id(*parts: object) -> str:
    """An id for an imported row that has none. The same parts always give the same id."""
    text = "\0".join(map(str, parts))
    digits = _blake2b()(text.encode(), digest_size=16).hexdigest()
    # Grouped as a UUID's are.
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"


def title_fingerprints(title: str) -> range:
    """The fingerprints that a memory with this title can have, whatever its case and accents."""
    lowest = _title_hash(title)
    return range(lowest, lowest + (1 << _CONTENT_BITS))


def _title_hash(title: str) -> int:
    return zlib.crc32(" ".join(fold(caseless(title)).split()).encode()) << _CONTENT_BITS
