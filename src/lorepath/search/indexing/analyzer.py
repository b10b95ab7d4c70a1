"""The text analyzer, which turns both stored text and queries into index terms.

Text is split at whitespace into *chunks*, and a chunk into *compounds* (`src/app.py`) of *words*.
A stored word is indexed as itself, its stem and its identifier parts. A compound is also indexed
as all its words concatenated, and as its *spellings*: each pair of adjacent words with their
separator. A version, address or date is a single term, a *sequence*, which queries never split.
An accented word is indexed both with and without accents. Scripts without spaces are indexed as
character bigrams.

A term has only lower-case letters, digits, marks and `._-/:@+#`, and at most `LONGEST` of them.
Stored indexes depend on these rules, so changing them requires a new store format version.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import chain, pairwise
from typing import NamedTuple

from lorepath.base.folding import UNSPACED, PerCharacter, fold, unaccented
from lorepath.base.patterns import regex
from lorepath.base.text import is_word_character, remembering
from lorepath.search.indexing import sequences
from lorepath.search.indexing.stems import stem

LONGEST = 64
# A name with more parts than this is probably a hash, so its parts are not indexed concatenated.
_MOST_PARTS = 6

_WORD = r"[^ ._/:@+#'-]+"
_JOINER = r"(?:[._/:@-]{1,3}|')"
# As in C++ and C#.
_LANGUAGE_SUFFIX = r"(?<=[A-Za-z])(?:\+\+|#)(?![A-Za-z+#])"
_COMPOUND = regex(rf"{_WORD}(?:{_JOINER}{_WORD})*(?:{_LANGUAGE_SUFFIX})?")
_SEPARATOR = regex(r"([._/:@'-]+)")
# The ending of "Ada's" or "we'll", and the apostrophe in "don't".
_CLITIC = regex(r"'(?:s|d|m|ll|re|ve)(?![^._/:@-])|(?<=n)'(?=t(?![^._/:@-]))", re.IGNORECASE)
_LETTERS = regex(r"[^\W\d_]+")
_TWO_LETTERS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})


class Word(NamedTuple):
    """A word of a query."""

    text: str
    stem: str
    # The prefix of the longer terms that the word also matches, if any.
    start: str | None = None
    # Alternative terms: `nodejs` for both words of `node.js`, `mueller` for `Müller`.
    others: tuple[str, ...] = ()

    @property
    def is_number(self) -> bool:
        """Whether the word is a number, or a sequence of numbers such as a version."""
        return self.text.isdigit() or self.start not in (None, self.text)


class Phrase(NamedTuple):
    """A parsed query: its distinct words, and the exact spellings that rank a match higher."""

    words: list[Word]
    spellings: list[str]
    # The accented words, with their accents kept. An exact match of these also ranks higher.
    accented: list[str]
    # The chunks that contain no word, such as `->`.
    symbols: list[str]


def terms(text: str) -> list[str]:
    """Return the index terms of a text, including repeats."""
    return list(chain.from_iterable(map(_cached_terms, text.split())))


def query(text: str) -> Phrase:
    """Parse a query into the words and spellings to look up, ignoring case."""
    accented = _accented_words(text)
    spelled_out = {_term(word): stem(_spelled_out(word)) for word in accented}
    words: dict[str, Word] = {}
    spellings: list[str] = []
    pieces = {chunk: list(_pieces(chunk)) for chunk in text.split()}
    for piece in chain.from_iterable(pieces.values()):
        if isinstance(piece, _Compound):
            spellings += piece.spellings()
            for word in piece.query_words(spelled_out):
                words.setdefault(word.text, word)
            continue
        # Use the final single character only if the run is too short for a bigram.
        for pair in _pairs(piece)[:-1] or [piece]:
            words[pair] = Word(pair, stem=pair, start=pair if len(pair) == 1 else None)
    symbols = [chunk for chunk, its_pieces in pieces.items() if not any(its_pieces)]
    return Phrase(list(words.values()), list(dict.fromkeys(spellings)), accented, symbols)


# Accents


def _accented_words(text: str) -> list[str]:
    """Return the accented Latin-script words. Accents can tell words apart: `año` and `ano`."""
    if text.isascii():
        return []
    words = _LETTERS.findall(unicodedata.normalize("NFC", text.lower()))
    accented = (word[:LONGEST] for word in words if not word.isascii() and _is_latin(word))
    return list(dict.fromkeys(accented))


def _is_latin(word: str) -> bool:
    """Whether a word folds to ASCII letters and digits. Some fold to nothing, or to `(1)`."""
    folded = fold(word)
    return folded.isascii() and folded.isalnum()


def _spelled_out(word: str) -> str:
    """Transliterate a word to ASCII: `mueller` for `müller`."""
    return _term(word.translate(_TWO_LETTERS))


# Splitting a chunk into pieces


class _Compound(NamedTuple):
    """Words, and the separators between them."""

    words: list[str]
    separators: list[str]
    sequences: list[str]
    # The compound's text with its sequences removed. Used only if it has any.
    rest: str

    @classmethod
    def of(cls, text: str) -> "_Compound":
        if "'" in text:
            text = _CLITIC.sub("", text)
        parts = _SEPARATOR.split(text)
        found, rest = sequences.split(text) if len(parts) > 1 else ([], "")
        return cls(parts[::2], parts[1::2], [one[:LONGEST] for one in found], rest)

    def spellings(self) -> list[str]:
        pairs = [
            _term(first + separator + second)
            for (first, second), separator in zip(
                pairwise(self.words), self.separators, strict=True
            )
            if "'" not in separator
        ]
        if not self.sequences:
            return pairs
        # Drop pairs that start with a digit: the 2.4 in 1.2.4 would match version 2.4.
        return [*self.sequences, *(pair for pair in pairs if not pair[:1].isdigit())]

    def joined(self) -> str | None:
        # Don't concatenate a version or a date: the result would be a different number.
        if not 1 < len(self.words) <= _MOST_PARTS or self.words[0].lstrip("vV").isdigit():
            return None
        return _term("".join(self.words))

    def query_words(self, spelled_out: Mapping[str, str]) -> Iterator[Word]:
        words, joined = self.words, self.joined()
        if self.sequences:
            words, joined = _SEPARATOR.sub(" ", self.rest).split(), None
        for text in filter(None, map(_term, words)):
            root = stem(text)
            others = {joined, spelled_out.get(text)} - {root}
            start = text if len(text) > 1 and not text.isdigit() else None
            yield Word(text, root, start, tuple(sorted(filter(None, others))))
        for sequence in self.sequences:
            yield Word(sequence, sequence, sequences.start_of_longer(sequence))


def _word_character(char: str) -> str:
    if char in "’‘ʼ":
        return "'"
    if char in "‐‑":
        return "-"
    if char in "._/:@+#'-" or is_word_character(char):
        return char
    return " "


_WORD_CHARACTERS = PerCharacter(_word_character)


@cache
def _unspaced_run() -> re.Pattern[str]:
    """Return the regex for scripts without spaces. It is slow to compile, so this is lazy."""
    return re.compile(f"([{UNSPACED}]+)")


def _pieces(chunk: str) -> Iterator[_Compound | str]:
    """Yield a chunk's compounds, and its runs of a script without spaces as plain strings."""
    clean = unaccented(chunk).translate(_WORD_CHARACTERS)
    stretches = [clean] if clean.isascii() else _unspaced_run().split(clean)
    for number, stretch in enumerate(stretches):
        # `re.split` puts the captured runs at the odd indexes.
        if number % 2:
            yield stretch
        else:
            yield from map(_Compound.of, _COMPOUND.findall(stretch))


def _pairs(run: str) -> list[str]:
    """Return the character bigrams of `run`, followed by its last character."""
    return [run[at : at + 2] for at in range(len(run))]


# The terms of stored text


def _term(text: str) -> str:
    return fold(text)[:LONGEST]


def _identifier_parts(word: str) -> list[str]:
    """Split an identifier: `HTTPReadTimeout2` gives HTTP, Read, Timeout and 2."""
    if word.isalpha() and (word[1:].islower() or word.isupper()):
        return [word]
    cuts = [at for at in range(1, len(word)) if _begins_a_part(word, at)]
    return [word[start:end] for start, end in pairwise([0, *cuts, len(word)])]


def _begins_a_part(word: str, at: int) -> bool:
    before = word[at - 1]
    char = word[at]
    if before.isdigit() != char.isdigit() and char not in "+#":
        return True
    if not char.isupper():
        return False
    if before.islower():
        return True
    # The last capital of a run starts the next part, unless only a plural s follows, as in "URLs".
    return word[at + 1 : at + 2].islower() and word[at + 1 :] != "s"


def _forms(word: str) -> set[str]:
    """Return a word's terms: itself, its identifier parts, each suffix of parts, and all stems."""
    parts = _identifier_parts(word)
    texts = [word, *parts]
    if len(parts) <= _MOST_PARTS:
        texts += ["".join(parts[at:]) for at in range(1, len(parts) - 1)]
    forms = set(map(_term, texts)) - {""}
    return forms | set(map(stem, forms))


def _chunk_terms(chunk: str) -> tuple[str, ...]:
    is_plain_word = chunk.isascii() and chunk.isalpha() and chunk[1:].islower()
    if is_plain_word:
        word = chunk[:LONGEST].lower()
        root = stem(word)
        return (word,) if root == word else (word, root)
    found: list[str] = []
    for piece in _pieces(chunk):
        if not isinstance(piece, _Compound):
            found += _pairs(piece)
            continue
        for word in piece.words:
            found += sorted(_forms(word))
        found += piece.spellings()
        if joined := piece.joined():
            found.append(joined)
    for word in _accented_words(chunk):
        spelled_out = _spelled_out(word)
        found += sorted({word, spelled_out, stem(spelled_out)}.difference(found))
    return tuple(found)


_cached_terms = remembering(_chunk_terms)
