"""Inferring which text another store redacted, by comparing two copies of the same version.

This is needed because exports and syncs never contain the erased text itself.
"""

from difflib import SequenceMatcher
from os.path import commonprefix

from lorepath.domain import texts
from lorepath.domain.memory import MemoryRecord
from lorepath.edits.redacting import MARK
from lorepath.history import revisions


def erased_between(ours: list[MemoryRecord], theirs: list[MemoryRecord]) -> list[str]:
    """Return the texts that one side has where the other has `[redacted]`, longest first."""
    by_time = revisions.by_time(ours)
    found: set[str] = set()
    for version in theirs:
        if own := by_time.get(version.version_time):
            for one, other in zip(_texts(own), _texts(version), strict=True):
                found.update(_between(one, other) if one != other else ())
    return sorted(filter(str.strip, found), key=len, reverse=True)


def _texts(version: MemoryRecord) -> list[str]:
    context = texts.of_json(version.context)
    return [
        version.title,
        version.content,
        version.summary or "",
        " ".join(version.tags),
        "\n".join(context),
    ]


def _between(one: str, other: str) -> list[str]:
    if whole := _under_marks(one, other) or _under_marks(other, one):
        return whole
    # Several texts were erased, perhaps some on each side.
    words, others = one.split(" "), other.split(" ")
    found = []
    for tag, start, end, first, last in SequenceMatcher(None, words, others, False).get_opcodes():
        if tag == "replace":
            pair = " ".join(words[start:end]), " ".join(others[first:last])
            pairs = (
                zip(*map(str.split, pair), strict=False) if _have_as_many_words(*pair) else [pair]
            )
            for mine, yours in pairs:
                found += _under_marks(mine, yours) or _under_marks(yours, mine)
    return found


def _have_as_many_words(one: str, other: str) -> bool:
    return len(one.split()) == len(other.split())


def _under_marks(original: str, redacted: str) -> list[str]:
    """Return `[text]` if replacing that one text in `original` gives `redacted`, else `[]`."""
    marks = redacted.count(MARK) - original.count(MARK)
    if marks <= 0:
        return []
    length = (len(original) - len(redacted)) // marks + len(MARK)
    differs_at = len(commonprefix([original, redacted]))  # noqa: RUF071 (texts, not paths)
    start = redacted.rfind(MARK, 0, differs_at + len(MARK))
    text = original[start : start + length]
    return [text] if text and original.replace(text, MARK) == redacted else []
