"""How a graph engine stores a memory's search terms.

The engine's full-text index is given *tokens*: a hash of each term, and of a few of its prefixes.
Every engine tokenizes these ASCII hashes alike, and they avoid the engines' prefix queries, whose
results are capped. That index only finds candidates, which are then checked against the exact terms
in the *lines* of `_terms`.
"""

import zlib
from collections.abc import Iterable
from itertools import chain

from lorepath.base.text import remembering
from lorepath.stores.protocol import Terms

# The lengths of the prefixes that have a token, longest first.
_PREFIX_LENGTHS = (5, 3, 2)


def term_lines(terms: Terms) -> list[str]:
    """Return a line per code. Each term has a space on both sides, for whole-term matching."""
    return [f"{code} {text} " for code, text in terms.items()]


def read_term_lines(lines: Iterable[str]) -> Terms:
    terms = {}
    for line in lines:
        code, _, text = line.partition(" ")
        terms[int(code)] = text.removesuffix(" ")
    return terms


def of_memory(key: int, terms: Terms) -> list[str]:
    """Return a memory's tokens. The last is a checksum, by which `doctor` detects a stale index."""
    words = " ".join(terms.values()).split()
    found = sorted(set(chain.from_iterable(map(_remembered_tokens, words))))
    checksum = of_term(f"{key} {' '.join(found)}")
    return [*found, checksum]


def _of_word(word: str) -> tuple[str, ...]:
    texts = {word, *(word[:length] for length in _PREFIX_LENGTHS)}
    # Beyond ASCII, one character can be a word of its own, as in Chinese.
    if word[0] > "z":
        texts.add(word[0])
    return tuple(map(of_term, texts))


_remembered_tokens = remembering(_of_word)


def of_term(term: str) -> str:
    # The leading letter and trailing digit stop any stemmer from changing the hash.
    return f"t{zlib.crc32(term.encode()):x}0"


def of_prefix(prefix: str) -> str:
    """Return a token shared by all memories that have a term with this prefix."""
    for length in _PREFIX_LENGTHS:
        if length <= len(prefix):
            return of_term(prefix[:length])
    return of_term(prefix)
