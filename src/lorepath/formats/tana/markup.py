"""Tana's names are HTML fragments. Markup is found first, and entities are decoded afterwards, once."""

import html
import re
from collections.abc import Mapping

from lorepath.formats.tana.docs import Doc

_INLINE = re.compile(
    r"<span\b[^<>]*?\bdata-inlineref-(?P<kind>node|date)=(?:\"(?P<double>[^\"<>]*)\"|'(?P<single>[^'<>]*)')[^<>]*>"
    r"(?:(?P<text>(?:[^<]|<(?!/?span\b))*+)</span>)?"
)
_DATE = re.compile(r'"dateTimeString"\s*:\s*"([^"]*)"')
_BREAK = re.compile(r"</?(?:br|p|div|li)\b[^<>]*>", re.IGNORECASE)
_FORMATTING = re.compile(
    r"</?(?:a|b|i|u|s|strong|em|code|mark|strike|del|ins|sub|sup|span|pre)(?:\s[^<>]*)?/?>", re.IGNORECASE
)


def display(fragment: str, docs: Mapping[str, Doc]) -> str:
    """The text that Tana shows, on one line."""
    if "<" in fragment:
        fragment = _without_markup(fragment, docs)
    return " ".join((html.unescape(fragment) if "&" in fragment else fragment).split())


def mentioned(fragment: str) -> list[str]:
    """The ids in the fragment's inline references."""
    if "<" not in fragment:
        return []
    return [found["double"] or found["single"] for found in _INLINE.finditer(fragment) if found["kind"] == "node"]


def _without_markup(fragment: str, docs: Mapping[str, Doc]) -> str:
    def shown(found: re.Match[str]) -> str:
        value, own = found["double"] or found["single"] or "", (found["text"] or "").strip()
        if found["kind"] == "date":
            date = _DATE.search(html.unescape(value))
            return html.escape(date[1]) if date else own
        # The target's own references are not followed, so a ring of them can't go round for ever.
        return own or (_without_markup(docs[value].name, {}).strip() if value in docs else "") or value

    return _FORMATTING.sub("", _BREAK.sub(" ", _INLINE.sub(shown, fragment)))
