"""Whether a sync may publish one version of a memory or a link.

Each version has a `visibility`, which the next one inherits, and which only `share` relaxes:

| Value | The version |
|---|---|
| None | May be sent, unless it has a secret |
| `private` | Is not sent, and its memory is withdrawn from the branch |
| `held back` | Is not sent, since it may have text from a memory or project that is not shared |
| `shared` | May be sent with its `<private>` passages, unless it has a secret |
| `false alarm` | May be sent as it is, since what looks like a secret is not one |

The functions take a record, or a version's fields.
"""

import re
from collections.abc import Mapping
from typing import Any, Final, Literal

from lorepath.base import secrets
from lorepath.base.text import strings_in

Visibility = Literal["private", "held back", "shared", "false alarm"]
PRIVATE: Final = "private"
HELD: Final = "held back"
SHARED: Final = "shared"
FALSE_ALARM: Final = "false alarm"

# The fields that may have text.
TEXTS = ("title", "summary", "content", "context", "tags")
# A tag that is alone in backticks is only mentioned.
_CLOSING = r"(?i)(?!(?<=`)</private>`)</private\s*>"
_PASSAGE = r"(?is)<private(?:\s[^<>]{0,200})?>(.*?)(?:</private\s*>|\Z)"
# A passage that is never closed runs to the end. `<private key>` is a placeholder, not a tag.
_UNCLOSED = r"(?is)(?!(?<=`)<private>`)<private\s*>(.*)"


def is_private_tag(tag: str) -> bool:
    return tag.partition("/")[0] == PRIVATE


def is_tagged(version: object) -> bool:
    return any(map(is_private_tag, _field(version, "tags") or ()))


def of(version: object) -> Visibility | None:
    """Return a version's visibility. That of an imported one may be implied by its text."""
    stated: Visibility | None = _field(version, "visibility")
    if is_tagged(version) or (stated is None and passages(version)):
        return PRIVATE
    return stated


def is_withheld(version: object) -> bool:
    return of(version) in (PRIVATE, HELD)


def inherited(version: object, *sources: object) -> Visibility | None:
    """Return the visibility of a version made from these. Its own value can only be stricter."""
    of_sources = list(map(of, sources))
    stated = {_field(version, "visibility"), *of_sources}
    if PRIVATE in stated or is_tagged(version):
        return PRIVATE
    if HELD in stated:
        return HELD
    if (own := passages(version)) and own.difference(*map(passages, sources)):
        return PRIVATE
    cleared = [one for one, its in zip(sources, of_sources, strict=True) if its == FALSE_ALARM]
    if cleared and not _secrets(version).difference(*map(_secrets, cleared)):
        return FALSE_ALARM
    return SHARED if cleared or SHARED in of_sources else None


def _field(version: object, name: str) -> Any:
    return version.get(name) if isinstance(version, Mapping) else getattr(version, name, None)


def _texts(version: object) -> list[str]:
    return list(strings_in([_field(version, name) for name in TEXTS]))


def passages(version: object) -> set[str]:
    """Return the texts that a version has inside `<private>` tags."""
    found = set()
    for text in _texts(version):
        if "<p" in text or "<P" in text:
            found.update(re.findall(_PASSAGE if re.search(_CLOSING, text) else _UNCLOSED, text))
    return set(filter(str.strip, found))


def _secrets(version: object) -> set[str]:
    text = " \n ".join(_texts(version))
    return {text[start:end] for start, end, _ in secrets.find(text)}
