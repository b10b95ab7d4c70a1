"""The notes that an earlier Markdown export left in a folder, and that this one has no use for.

Each note has a checksum of itself as its last property. So a note that is still as it was written
can be told from one that its reader has made their own, and only the first kind is removed.
"""

import hashlib
import re
from pathlib import Path

from lorepath.base.text import counted

_LOOKS_LIKE_OURS = re.compile(r".+ [0-9a-f]{10}\.md")
_END_OF_PROPERTIES = "\n---\n"
_CHECKSUM_LINE = re.compile(r'\nchecksum: "[0-9a-f]+"(?=\n---\n)')
_NAMED = 50


def sealed(note: str) -> str:
    """The note with its checksum."""
    checksum = hashlib.blake2b(note.encode(), digest_size=8).hexdigest()
    return note.replace(_END_OF_PROPERTIES, f'\nchecksum: "{checksum}"{_END_OF_PROPERTIES}', 1)


def remove_stale(folder: Path, wanted_names: set[str]) -> list[str]:
    """Remove the untouched notes that have none of the wanted names, and return what to report."""
    removed = 0
    left = []
    for path in sorted(folder.iterdir()):
        if path.name in wanted_names or not _LOOKS_LIKE_OURS.fullmatch(path.name):
            continue
        if path.is_file() and _is_as_written(path.read_bytes().decode(errors="replace")):
            path.unlink()
            removed += 1
        else:
            left.append(path.name)

    lines = []
    if removed:
        lines.append(f"Removed {counted(removed, 'note')} of renamed, deleted or purged memories.")
    for name in left[:_NAMED]:
        lines.append(
            f"Left {name}: no memory has that note now, but it may have been edited. "
            "Delete it if it is stale."
        )
    if len(left) > _NAMED:
        lines.append(f"Left {len(left) - _NAMED:,} more such notes.")
    return lines


def _is_as_written(text: str) -> bool:
    without_checksum, found = _CHECKSUM_LINE.subn("", text, count=1)
    return bool(found) and sealed(without_checksum) == text
