"""Folding text, so that spellings which differ only in case or accents are the same."""

import unicodedata
from collections.abc import Callable

# In kana these make another letter, and are no accent.
_VOICING_MARKS = "\u3099\u309a"
_ZERO_WIDTH_SPACE = "\u200b"
# Letters that Unicode doesn't take apart into a plain one and a mark.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
)


class PerCharacter(dict[int, str]):
    """A table for `str.translate` that works out each character when it first meets it."""

    def __init__(self, rule: Callable[[str], str]) -> None:
        self._rule = rule

    def __missing__(self, code: int) -> str:
        self[code] = self._rule(chr(code))
        return self[code]


def unaccented(text: str) -> str:
    """Text without accents or invisible characters, and with ligatures and the like spelled out."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text.translate(_UNACCENTED))


def fold(text: str) -> str:
    """Text without case or accents."""
    if text.isascii():
        return text.lower()
    # Folding the case can bring out new marks, as it does for İ.
    return unaccented(unaccented(text).casefold()).translate(_PLAIN_LETTERS)


def fold_in_place(text: str) -> str:
    """Like `fold`, but each character stays where it was, so that positions carry over."""
    if text.isascii():
        return text.lower()
    return text.translate(_FOLDED_IN_PLACE)


def _without_accents(char: str) -> str:
    if char == _ZERO_WIDTH_SPACE:
        return " "
    is_variation_selector = "\ufe00" <= char <= "\ufe0f"
    if is_variation_selector or unicodedata.category(char) in ("Cf", "Me"):
        return ""
    # Spelled out, it would run into the name that it follows.
    if char == "™":
        return char
    parts = unicodedata.normalize("NFKD", char)
    return "".join(
        part for part in parts if not unicodedata.combining(part) or part in _VOICING_MARKS
    )


_UNACCENTED = PerCharacter(_without_accents)
_FOLDED_IN_PLACE = PerCharacter(lambda char: fold(char)[:1] or char)
