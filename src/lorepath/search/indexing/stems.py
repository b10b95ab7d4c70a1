"""The stem of a folded word. Its script chooses the stemmer, so the language is never guessed."""

import re
import threading
import unicodedata
from collections.abc import Callable
from functools import cache

# Snowball's names, by the first word of a letter's name in Unicode. Its one stemmer for the Hebrew
# script is for Yiddish, and would not suit most text in it.
_LANGUAGES = {
    "LATIN": "english",
    "CYRILLIC": "russian",
    "GREEK": "greek",
    "ARABIC": "arabic",
    "ARMENIAN": "armenian",
    "DEVANAGARI": "hindi",
    "TAMIL": "tamil",
}
# "The", alone or after "and", "so", "with", "like" or "for". Snowball gives many a word another
# stem with it than without it.
_ARABIC_ARTICLE = re.compile(r"\A[وف]?(?:[بك]?ال|لل)(?=..)")


class _Stemmers(threading.local):
    """Snowball's stemmers keep state, so each thread has its own."""

    def __init__(self) -> None:
        import Stemmer

        self.by_language: dict[str, Callable[[str], str]] = {
            language: Stemmer.Stemmer(language, 0).stemWord for language in _LANGUAGES.values()
        }


_stemmers = cache(_Stemmers)


def stem(word: str) -> str:
    # In other scripts a word has marks, which are no letters.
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
    """Strip the Arabic article repeatedly, so that a word which begins like it has one stem."""
    while (bare := _ARABIC_ARTICLE.sub("", word)) != word:
        word = bare
    return word
