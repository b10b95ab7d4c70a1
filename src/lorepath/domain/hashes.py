"""The hashes used to look up rows: stable ids, title fingerprints and hidden tags.

A *hidden tag* is an internal entry in the tag index, beside a memory's own tags. It begins with
`#`, which a user's tag never does.
"""

import zlib
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from lorepath.base.folding import fold, word_pattern
from lorepath.base.text import caseless

if TYPE_CHECKING:
    from hashlib import blake2b

# The hidden tag of a memory with an open conflict.
CONFLICT_TAG = "#in conflict"
# A fingerprint has the hashes of a title's first two words, of the title, and of the content. Its
# 52 bits are as many as a graph engine's index of numbers keeps.
CONTENT_BITS, TITLE_BITS, _OPENING_BITS = 14, 17, 21


def stable_id(*parts: object) -> str:
    """Return a deterministic id for an imported row that has none, by hashing `parts`."""
    text = "\0".join(map(str, parts))
    digits = _blake2b()(text.encode(), digest_size=16).hexdigest()
    # Format the digits like a UUID.
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"


def fingerprint(title: str, content: str) -> int:
    """Hash a title (high bits) and content, so one index finds equal titles and duplicates."""
    return title_hash(title) << CONTENT_BITS | zlib.crc32(content.encode()) >> (32 - CONTENT_BITS)


def title_fingerprints(title: str) -> range:
    """Return the range of fingerprints of memories with this title, ignoring case and accents."""
    lowest = title_hash(title) << CONTENT_BITS
    return range(lowest, lowest + (1 << CONTENT_BITS))


def sharer_tag(root: str) -> str:
    """Return the hidden tag of the nodes that workspace `root` has, but another workspace owns."""
    return f"#shared with {root}"


def alias_tag(alias: str) -> str:
    return f"#alias {_text_hash(alias)}"


def field_tag(label: str, value: str) -> str:
    return f"#field {_text_hash(label, value)}"


def folder_tag(path: str, *, is_whole: bool = False) -> str:
    """Return the hidden tag of the notes below a path: within their source, or with its root."""
    parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".")]
    return f"#{'below' if is_whole else 'folder'} {_text_hash(*parts)}"


@lru_cache(maxsize=1_024)
def folder_tags(root: str, folder: str) -> tuple[str, ...]:
    """Return both hidden tags of a note's folder, and of each folder above it up to the root."""
    parts = folder.split("/") if folder else []
    paths = ["/".join(parts[:depth]) for depth in range(len(parts) + 1)]
    whole = (folder_tag(f"{root}/{path}", is_whole=True) for path in paths)
    return (*map(folder_tag, paths), *whole)


def _text_hash(*texts: str) -> str:
    """Return a short hash of the texts, ignoring differences in case and white space."""
    forms = [" ".join(caseless(text).split()) for text in texts]
    return _blake2b()("\n".join(forms).encode(errors="replace"), digest_size=10).hexdigest()


@cache
def _blake2b() -> "type[blake2b]":
    """Import `blake2b` lazily: `hashlib` is slow to load, and most commands need none of it."""
    from hashlib import blake2b

    return blake2b


def title_form(title: str) -> str:
    """Return a title without the differences in case, accents and white space."""
    return " ".join(fold(caseless(title)).split())


def title_hash(title: str) -> int:
    """Return a fingerprint without its content's bits."""
    form = title_form(title)
    return extended(opening_of(form), zlib.crc32(form.encode()))


def opening_of(form: str) -> int:
    return opening_hash(" ".join(word_pattern(form).findall(form)[:2]))


def opening_hash(words: str) -> int:
    """Return the highest bits of the fingerprints of the titles that begin with these words."""
    return zlib.crc32(words.encode()) >> (32 - _OPENING_BITS)


def extended(opening: int, crc: int) -> int:
    """Return a `title_hash`, given the CRC-32 of the title's form."""
    return opening << TITLE_BITS | crc >> (32 - TITLE_BITS)
