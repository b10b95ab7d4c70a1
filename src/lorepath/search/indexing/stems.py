"""Stemming of folded words. The stemmer is chosen by script, with no language detection."""

import threading
import unicodedata
from collections.abc import Callable
from functools import cache

from lorepath.base.patterns import regex

# Snowball stemmers by script (the first word of a letter's Unicode name). Hebrew is omitted:
# Snowball's only stemmer for that script is for Yiddish, which would not suit most such text.
_LANGUAGES = {
    "LATIN": "english",
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "ARABIC": "arabic",
    "ARMENIAN": "armenian",
    "DEVANAGARI": "hindi",
    "TAMIL": "tamil",
}
# The Arabic article "the", alone or after "and", "so", "with", "like" or "for". It is stripped
# because Snowball often stems a word differently with and without it.
_ARABIC_ARTICLE = regex(r"\A[وف]?(?:[بك]?ال|لل)(?=..)")


class _Stemmers(threading.local):
    """Snowball's stemmers keep state, so each thread has its own."""

    def __init__(self) -> None:
        import Stemmer

        self.by_language: dict[str, Callable[[str], str]] = {
            language: Stemmer.Stemmer(language, 0).stemWord for language in _LANGUAGES.values()
        }


_stemmers = cache(_Stemmers)


def stem(word: str) -> str:
    # Test `isalpha` only on ASCII: it rejects the combining marks in other scripts' words.
    if word.isascii() and not word.isalpha():
        return word
    language = _language(word[0])
    if language is None:
        return word
    if language == "arabic":
        word = _without_article(word)
    return _stemmers().by_language[language](word) or word


@cache
def _language(letter: str) -> str | None:
    script, _, _ = unicodedata.name(letter, "").partition(" ")
    return _LANGUAGES.get(script)


def _without_article(word: str) -> str:
    """Strip the article repeatedly, so a word that starts with the same letters gets one stem."""
    while (bare := _ARABIC_ARTICLE.sub("", word)) != word:
        word = bare
    return word
