"""The one analyzer: how text becomes terms, for storing and for asking.

Text is cut at white space into chunks, and a chunk into *compounds* (`src/app.py`) of *words*. A stored
word gives itself, its stem and its identifier parts; a compound also gives each pair of neighbouring words
as spelled, and all its words run together. Scripts without spaces give overlapping pairs of characters.

A term holds only lower-case letters, digits, marks and `._-/:@+#`, and at most `LONGEST` characters.
Stored indexes depend on these rules: changing them takes a migration that indexes every memory again.
"""

import re
import threading
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain, pairwise
from typing import NamedTuple

LONGEST = 64
# Past this many parts, a name is a hash or the like, and runs of its parts are nothing to look for.
_MOST_PARTS = 6
_CHUNKS_REMEMBERED = 60_000

_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30fa\u30fc-\u30ff\u31f0-\u31ff"
    "\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
)
_VOICING_MARKS = "\u3099\u309a"
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})
_WORD = r"[^ ._/:@+#'-]+"
_COMPOUND = re.compile(rf"{_WORD}(?:(?:[._/:@-]{{1,3}}|'){_WORD})*(?:(?<=[A-Za-z])(?:\+\+|#)(?![A-Za-z+#]))?")
_SEPARATOR = re.compile(r"([._/:@'-]+)")
_CLITIC = re.compile(r"'(?:s|d|m|ll|re|ve)(?![^._/:@-])|(?<=n)'(?=t(?![^._/:@-]))", re.IGNORECASE)


class Word(NamedTuple):
    """A word of a query."""

    text: str
    stem: str
    # Whether it also matches longer words that it begins.
    begins: bool
    # The compound that it stood in, run together: `nodejs` has both words of `node.js`.
    joined: str | None = None


class _PerCharacter(dict[int, str]):
    """A table for `str.translate` that works out each character when it first meets it."""

    def __init__(self, rule: Callable[[str], str]) -> None:
        self._rule = rule

    def __missing__(self, code: int) -> str:
        result = self[code] = self._rule(chr(code))
        return result


def _without_accents(char: str) -> str:
    if unicodedata.category(char) in ("Cf", "Me") or "\ufe00" <= char <= "\ufe0f":
        return " " if char == "\u200b" else ""
    parts = char if char == "™" else unicodedata.normalize("NFKD", char)
    return "".join(part for part in parts if not unicodedata.combining(part) or part in _VOICING_MARKS)


def _word_character(char: str) -> str:
    if char in "’‘ʼ":
        return "'"
    if char in "‐‑":
        return "-"
    return char if char in "._/:@+#'-" or unicodedata.category(char)[0] in "LNM" else " "


_UNACCENT = _PerCharacter(_without_accents)
_WORD_CHARACTERS = _PerCharacter(_word_character)
_FOLD_IN_PLACE = _PerCharacter(lambda char: fold(char)[:1] or char)


def _unaccented(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(_UNACCENT))


def fold(text: str) -> str:
    """Text without case or accents."""
    if text.isascii():
        return text.lower()
    return _unaccented(_unaccented(text).casefold()).translate(_PLAIN_LETTERS)


def fold_in_place(text: str) -> str:
    """Like `fold`, but each character stays where it was, so that positions carry over."""
    return text.lower() if text.isascii() else text.translate(_FOLD_IN_PLACE)


class _Stemmers(threading.local):
    """Snowball's stemmers keep state, so each thread has its own."""

    def __init__(self) -> None:
        import Stemmer

        self.english = Stemmer.Stemmer("english", 0).stemWord
        self.russian = Stemmer.Stemmer("russian", 0).stemWord


_stemmers = cache(_Stemmers)


def stem(word: str) -> str:
    if not word.isalpha():
        return word
    stemmers = _stemmers()
    root: str = stemmers.russian(word) if "а" <= word[0] <= "я" else stemmers.english(word)
    return root or word


@cache
def _unspaced_runs() -> re.Pattern[str]:
    return re.compile(f"([{_UNSPACED}]+)")


def _pieces(chunk: str) -> Iterator[tuple[list[str], bool]]:
    """Each compound as its words and separators in turn, and each unspaced run alone, marked True."""
    clean = _unaccented(chunk).translate(_WORD_CHARACTERS)
    for index, piece in enumerate([clean] if clean.isascii() else _unspaced_runs().split(clean)):
        if index % 2:
            yield [piece], True
        else:
            for compound in _COMPOUND.findall(piece):
                yield _SEPARATOR.split(_CLITIC.sub("", compound) if "'" in compound else compound), False


def _identifier_parts(word: str) -> list[str]:
    """`HTTPReadTimeout2` gives HTTP, Read, Timeout and 2."""
    if word.isalpha() and (word[1:].islower() or word.isupper()):
        return [word]
    cuts = [
        at
        for at, (before, char) in enumerate(pairwise(word), 1)
        if (before.isdigit() != char.isdigit() and char not in "+#")
        or (char.isupper() and (before.islower() or (word[at + 1 : at + 2].islower() and word[at + 1 :] != "s")))
    ]
    return [word[start:end] for start, end in pairwise([0, *cuts, len(word)])]


def _spellings(compound: list[str]) -> list[str]:
    pairs = ("".join(compound[at : at + 3]) for at in range(0, len(compound) - 2, 2))
    return [fold(pair)[:LONGEST] for pair in pairs if "'" not in pair]


def _joined(compound: list[str]) -> str | None:
    words = compound[::2]
    if not 1 < len(words) <= _MOST_PARTS or words[0].isdigit():
        return None
    return fold("".join(words))[:LONGEST]


def _forms(word: str) -> set[str]:
    parts = _identifier_parts(word)
    tails = ("".join(parts[at:]) for at in range(1, len(parts) - 1)) if len(parts) <= _MOST_PARTS else ()
    forms = {fold(form)[:LONGEST] for form in (word, *parts, *tails)} - {""}
    return forms | set(map(stem, forms))


def _chunk_terms(chunk: str) -> tuple[str, ...]:
    if chunk.isascii() and chunk.isalpha() and chunk[1:].islower():
        word = chunk[:LONGEST].lower()
        return (word,) if (root := stem(word)) == word else (word, root)
    found: list[str] = []
    for compound, unspaced in _pieces(chunk):
        if unspaced:
            found += (compound[0][at : at + 2] for at in range(len(compound[0])))
            continue
        for word in compound[::2]:
            found += sorted(_forms(word))
        found += _spellings(compound)
        found += filter(None, [_joined(compound)])
    return tuple(found)


class _ChunkTerms(dict[str, tuple[str, ...]]):
    """Remembers short chunks, and starts afresh when it is full."""

    def __missing__(self, chunk: str) -> tuple[str, ...]:
        found = _chunk_terms(chunk)
        if len(self) >= _CHUNKS_REMEMBERED:
            self.clear()
        if len(chunk) <= LONGEST:
            self[chunk] = found
        return found


_terms_of_chunk = _ChunkTerms().__getitem__


def terms(text: str) -> list[str]:
    """The terms of stored text, as often as they occur."""
    return list(chain.from_iterable(map(_terms_of_chunk, text.split())))


def query(text: str) -> tuple[list[Word], list[str]]:
    """A query's distinct words, and the spellings that put a match first. Letter case plays no part."""
    words: dict[str, Word] = {}
    spellings: list[str] = []
    for compound, unspaced in chain.from_iterable(map(_pieces, text.split())):
        if unspaced:
            run = compound[0]
            pairs = [run[at : at + 2] for at in range(max(1, len(run) - 1))]
            words.update((pair, Word(pair, pair, len(pair) == 1)) for pair in pairs)
            continue
        spellings += _spellings(compound)
        for word in filter(None, (fold(word)[:LONGEST] for word in compound[::2])):
            words.setdefault(word, Word(word, stem(word), len(word) > 1 and not word.isdigit(), _joined(compound)))
    return list(words.values()), list(dict.fromkeys(spellings))
