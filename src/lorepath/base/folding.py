"""Case and accent folding, so that equivalent spellings of a word compare equal.

Accents are removed, as are the Arabic and Hebrew vowel points, which writers mostly omit. Marks
that distinguish words are kept: Thai tones, the virama of Indic scripts, and kana voicing marks.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

from lorepath.base.patterns import regex
from lorepath.base.text import remembering

# The scripts without spaces: Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30fa\u30fc-\u30ff\u31f0-\u31ff"
    "\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
)
_OPTIONAL_MARK = (
    # Accents.
    "[\u0300-\u036f\u0483-\u0487\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f"
    # The points of Hebrew, Arabic and Syriac.
    "\u0591-\u05c7\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06ed\u0730-\u074a\u08d3-\u08ff"
    # Devanagari's nukta (the dot for foreign sounds) and stress marks.
    "\u093c\u0951-\u0954]"
)
# Unicode decomposes these into a letter and an accent, but they are distinct letters.
_WHOLE_LETTERS = "йЙїЇўЎѓЃќЌ"
# Characters such as Arabic's tatweel, which only stretch a word.
_STRETCHES = "\u0640\u07fa\u180a"
_BEYOND_ASCII = regex("([^\0-\x7f]+)")
_ASCII_WORD = regex("[A-Za-z0-9]+")
_ZERO_WIDTH_SPACE = "\u200b"
_PLAIN_LETTERS = (
    # Letters that Unicode does not decompose into a plain letter and a mark.
    str.maketrans("øłđðħı", "olddhi")
    | str.maketrans({"æ": "ae", "œ": "oe"})
    # Arabic's alef wasla, alef maksura and teh marbuta; the yeh, kaf and heh of Persian and Urdu.
    | str.maketrans(
        "\u0671\u0649\u0629\u06cc\u06a9\u06c1\u06d5", "\u0627\u064a\u0647\u064a\u0643\u0647\u0647"
    )
    # The forms that Hebrew letters take at the end of a word.
    | str.maketrans("\u05da\u05dd\u05df\u05e3\u05e5", "\u05db\u05de\u05e0\u05e4\u05e6")
    # Devanagari's two signs for a nasal vowel.
    | str.maketrans("\u0901", "\u0902")
)


class PerCharacter(dict[int, str]):
    """A lazy `str.translate` table that computes and caches each character on first use."""

    def __init__(self, rule: Callable[[str], str]) -> None:
        self._rule = rule

    def __missing__(self, code: int) -> str:
        self[code] = self._rule(chr(code))
        return self[code]


def unaccented(text: str) -> str:
    """Remove accents and invisible characters, and expand ligatures and similar forms."""
    if text.isascii():
        return text
    composed = unicodedata.normalize("NFC", text)
    return unicodedata.normalize("NFC", composed.translate(_UNACCENTED))


def fold(text: str) -> str:
    """Return the text in lower case and without accents."""
    if text.isascii():
        return text.lower()
    return _fold_runs(text, _remembered_folding)


def fold_in_place(text: str) -> str:
    """Like `fold`, but map each character to exactly one, so that offsets stay valid."""
    if text.isascii():
        return text.lower()
    return _fold_runs(text, lambda run: run.translate(_FOLDED_IN_PLACE))


def _fold_runs(text: str, fold_run: Callable[[str], str]) -> str:
    """Lower-case the ASCII runs, and apply the slower `fold_run` only to the others."""
    # `split` puts the non-ASCII runs at the odd indexes. Splitting a combining mark from its ASCII
    # letter is safe, because folding removes all such marks.
    runs = _BEYOND_ASCII.split(text)
    runs[::2] = map(str.lower, runs[::2])
    runs[1::2] = map(fold_run, runs[1::2])
    return "".join(runs)


def word_pattern(text: str) -> re.Pattern[str]:
    """Return a pattern for the text's words. In a script without spaces, each character is one."""
    return _ASCII_WORD if text.isascii() else _any_word()


@cache
def _any_word() -> re.Pattern[str]:
    return re.compile(rf"(?:[^\W_{UNSPACED}][\u0300-\u036f]*)+|[^\W_]")


def _folded(stretch: str) -> str:
    # Remove accents twice, because case folding can produce new marks, as it does for İ.
    return unaccented(unaccented(stretch).casefold()).translate(_PLAIN_LETTERS)


def _without_accents(char: str) -> str:
    if char == _ZERO_WIDTH_SPACE:
        return " "
    is_variation_selector = "\ufe00" <= char <= "\ufe0f"
    if is_variation_selector or unicodedata.category(char) in ("Cf", "Me"):
        return ""
    # Keep ™: decomposed to "TM", it would become part of the preceding word.
    if char == "™" or char in _WHOLE_LETTERS:
        return char
    if char.isdecimal():
        return str(unicodedata.decimal(char))
    return "".join(part for part in unicodedata.normalize("NFKD", char) if not _is_optional(part))


def _is_optional(char: str) -> bool:
    is_mark = unicodedata.category(char) == "Mn"
    return char in _STRETCHES or bool(is_mark and re.match(_OPTIONAL_MARK, char))


_remembered_folding = remembering(_folded)
_UNACCENTED = PerCharacter(_without_accents)
_FOLDED_IN_PLACE = PerCharacter(lambda char: fold(char)[:1] or char)
