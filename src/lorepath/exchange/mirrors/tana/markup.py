"""Converting Tana's HTML names to text. Tags are handled first, then entities decoded once."""

import html
import re
from collections.abc import Mapping
from itertools import accumulate
from typing import NamedTuple

from lorepath.base import sentences
from lorepath.exchange.mirrors.tana.docs import Doc

# An inline reference to a node or date, with its optional display text.
_INLINE = re.compile(
    r"<span\b[^<>]*?\bdata-inlineref-(?P<kind>node|date)="
    r"(?:\"(?P<double_quoted>[^\"<>]*)\"|'(?P<single_quoted>[^'<>]*)')[^<>]*>"
    r"(?:(?P<text>(?:[^<]|<(?!/?span\b))*+)</span>)?"
)
_DATE = re.compile(r'"dateTimeString"\s*:\s*"([^"]*)"')
_BREAK = re.compile(r"</?(?:br|p|div|li)\b[^<>]*>", re.IGNORECASE)
_FORMATTING = re.compile(
    r"</?(?:a|b|i|u|s|strong|em|code|mark|strike|del|ins|sub|sup|span|pre)(?:\s[^<>]*)?/?>",
    re.IGNORECASE,
)
# A safe separator, since doc text never contains NUL.
_MARK = "\0"


class Mention(NamedTuple):
    id: str
    sentence: str


def display(fragment: str, docs: Mapping[str, Doc]) -> str:
    """Return the text that Tana displays, on one line."""
    if "<" in fragment:
        fragment = _without_markup(fragment, docs)
    if "&" in fragment:
        fragment = html.unescape(fragment)
    return " ".join(fragment.split())


def mentioned(fragment: str, docs: Mapping[str, Doc]) -> list[Mention]:
    """Return the fragment's inline references to nodes."""
    if "<" not in fragment:
        return []
    ids = []

    def marked(reference: re.Match[str]) -> str:
        if reference["kind"] != "node":
            return reference[0]
        ids.append(_value(reference))
        return f"{_MARK}{_shown(reference, docs)}{_MARK}"

    marked_fragment = _INLINE.sub(marked, fragment)
    if not ids:
        return []
    # The references' display texts are at the odd indexes.
    pieces = display(marked_fragment, docs).split(_MARK)
    text = "".join(pieces)
    ends = list(accumulate(map(len, pieces)))
    spans = zip(ends[0::2], ends[1::2], strict=False)
    return [
        Mention(id, sentences.around(text, *span)) for id, span in zip(ids, spans, strict=False)
    ]


def _value(reference: re.Match[str]) -> str:
    return reference["double_quoted"] or reference["single_quoted"] or ""


def _without_markup(fragment: str, docs: Mapping[str, Doc]) -> str:
    text = _INLINE.sub(lambda reference: _shown(reference, docs), fragment)
    return _FORMATTING.sub("", _BREAK.sub(" ", text))


def _shown(reference: re.Match[str], docs: Mapping[str, Doc]) -> str:
    value = _value(reference)
    own_text = (reference["text"] or "").strip()
    if reference["kind"] == "date":
        date = _DATE.search(html.unescape(value))
        return html.escape(date[1]) if date else own_text
    if own_text:
        return own_text
    if value not in docs:
        return value
    # Don't follow the target's own references, so that a cycle can't recurse forever.
    return _without_markup(docs[value].name, {}).strip() or value
