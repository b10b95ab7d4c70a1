"""The rows that stores hold and hand back. Times are microseconds since 1970, in UTC.

A *key* is a whole number that a store gives to each memory and link, from one sequence that rises in
commit order and is never reused. Algorithms work on keys; users see only ids.
"""

import zlib
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, NamedTuple

from lorepath.text import caseless, storable
from lorepath.vocabulary import TWO_WAY

# The `valid_from` of a link that is being imported and has no time of its own.
UNTIMED = -(2**62)

_CONTENT_BITS = 20


@dataclass(slots=True)
class MemoryRecord:
    id: str
    type: str
    title: str
    content: str
    created: int
    updated: int
    summary: str | None = None
    tags: tuple[str, ...] = ()
    importance: float = 0.5
    context: dict[str, Any] = field(default_factory=dict)
    # What an import brought that has no field of its own. It is kept so that nothing is lost.
    extra: dict[str, Any] = field(default_factory=dict)
    # The Tana workspace that the memory came from.
    origin: str | None = None
    deleted: int | None = None
    key: int = field(default=0, compare=False)

    @property
    def project(self) -> str | None:
        path = self.context.get("project_path")
        return project_form(path) if isinstance(path, str) else None

    @property
    def tag_keys(self) -> tuple[str, ...]:
        """What a tag filter matches: the tags, and for a Tana node their ids and the tags they extend."""
        aliases = self.extra.get("tag_aliases")
        return tuple(dict.fromkeys([*self.tags, *aliases])) if aliases else self.tags

    @property
    def fingerprint(self) -> int:
        """A 52-bit hash that sorts by title first, so one index finds both equal titles and duplicates."""
        return title_fingerprints(self.title)[0] | zlib.crc32(self.content.encode()) >> (32 - _CONTENT_BITS)


@dataclass(slots=True)
class LinkRecord:
    id: str
    from_id: str
    to_id: str
    type: str
    valid_from: int
    recorded: int
    label: str = ""
    strength: float = 0.5
    confidence: float = 0.8
    context: str | None = None
    valid_until: int | None = None
    invalidated_by: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    # True while either end is a deleted memory.
    hidden: bool = False
    # Filled in by the store when it is read.
    key: int = field(default=0, compare=False)
    source: int = field(default=0, compare=False)
    target: int = field(default=0, compare=False)

    @property
    def current(self) -> bool:
        return self.valid_until is None and not self.hidden

    @property
    def identity(self) -> tuple[str, str, str, str]:
        """At most one current link has each identity."""
        if self.type in TWO_WAY and self.to_id < self.from_id:
            return (self.to_id, self.from_id, self.type, self.label)
        return (self.from_id, self.to_id, self.type, self.label)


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


class Vectors(NamedTuple):
    """The embeddings of one memory's passages. Empty `data` says that an edit has outdated them."""

    key: int
    model: str
    data: bytes
    stamp: int = 0


def stable_id(*parts: object) -> str:
    """An id for an imported row that has none. The same parts always give the same id."""
    x = blake2b("\0".join(map(str, parts)).encode(), digest_size=16).hexdigest()
    return f"{x[:8]}-{x[8:12]}-{x[12:16]}-{x[16:20]}-{x[20:]}"


def title_fingerprints(title: str) -> tuple[int, int]:
    """The lowest and highest fingerprint of a memory with this title."""
    low = zlib.crc32(caseless(title).encode()) << _CONTENT_BITS
    return low, low + (1 << _CONTENT_BITS) - 1


def project_form(path: str) -> str:
    """A project path as it is compared: a trailing slash makes no difference."""
    return storable(path.rstrip("/\\") or path)
