"""The `folder` filter: which folder of notes a caller's text means, and why none may match."""

import os
from collections.abc import Iterator

from lorepath.base.batches import batched
from lorepath.base.canonical import is_absolute
from lorepath.base.text import one_line, printable, quoted
from lorepath.domain.hashes import folder_tag
from lorepath.repository import naming
from lorepath.stores import rows
from lorepath.stores.protocol import Filter, Store

# The most notes whose folders are read, to suggest some.
_NOTES_SAMPLED = 5_000
_NEAREST_NAMED = 3
_NAME_COMPARED = 200


def tag_for(store: Store, text: str) -> str:
    """Return the hidden tag of the first meaning of `text` that has notes."""
    return _matching(store, text) or folder_tag(text)


def why_unmatched(store: Store, text: str) -> str | None:
    """Return a note explaining that no note is in the folder. None if one is."""
    if _matching(store, text):
        return None
    finding = f"No note is in the folder {quoted(text)}."
    keys = sorted(store.keys(Filter(folder=(folder_tag(""),))))
    if not keys:
        return f"{finding} Only imported notes have folders, and the store has none."
    known: set[str] = set()
    for batch in batched(keys[:: len(keys) // _NOTES_SAMPLED + 1], rows.BATCH):
        for note in store.memories(batch, chars=0).values():
            folder = note.folder
            while folder and folder not in known:
                known.add(folder)
                folder = folder.rpartition("/")[0]
    if not known:
        return f"{finding} The notes are in no subfolders."
    return f"{finding} Nearest: {', '.join(_nearest(text, known))}."


def _nearest(text: str, folders: set[str]) -> list[str]:
    """Return the folders whose path or own name is most like the text."""
    from difflib import SequenceMatcher

    matcher = SequenceMatcher(None, b=text.lower()[-_NAME_COMPARED:])

    def likeness(name: str) -> float:
        matcher.set_seq1(name.lower()[-_NAME_COMPARED:])
        return matcher.ratio()

    ranked = sorted(
        sorted(folders), key=lambda one: -max(likeness(one), likeness(one.rpartition("/")[2]))
    )
    return [printable(one_line(one, _NAME_COMPARED)) for one in ranked[:_NEAREST_NAMED]]


def _matching(store: Store, text: str) -> str | None:
    return next((tag for tag in _meanings(text) if store.browse(Filter(folder=(tag,)), 1)), None)


def _meanings(text: str) -> Iterator[str]:
    """Yield the tags that a text may mean. Only one written as a path is first tried on disk."""
    is_path = text != "/" and (
        is_absolute(text) or text.replace("\\", "/").split("/")[0] in (".", "..", "~")
    )
    if not is_path:
        yield folder_tag(text)
    yield from _on_disk(text)
    if is_path:
        yield folder_tag(text)


def _on_disk(text: str) -> Iterator[str]:
    yield folder_tag(text, is_whole=True)
    # Resolving a UNC path would connect to the host that it names.
    if text.replace("\\", "/").startswith("//"):
        return
    try:
        path = os.path.realpath(os.path.expanduser(text))
    except (OSError, ValueError):
        return
    yield folder_tag(path, is_whole=True)
    if repository := naming.repository_of(path):
        yield folder_tag(f"{repository.name}/{repository.relative(path)}", is_whole=True)
