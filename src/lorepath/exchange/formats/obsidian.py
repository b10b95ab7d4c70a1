"""Obsidian's tag syntax, shared by the Markdown import and export."""

import unicodedata

from lorepath.base.text import is_word_character

# The zero-width joiner and the variation selector, which occur inside emoji sequences.
_JOINERS = "\u200d\ufe0f"


def fits_in_tag(char: str) -> bool:
    """Whether a character is valid within one level of a tag. `/` separates the levels."""
    is_emoji = unicodedata.category(char) in ("So", "Sk") and char > "\u2000"
    return is_word_character(char) or is_emoji or char in f"_-{_JOINERS}"


def tag(name: str) -> str:
    """Return the nearest valid tag: letters, digits, emoji, `_`, `-` and `/`, not only digits."""
    # Spell out `#` and `+`, or `c`, `c#` and `c++` would become the same tag.
    spelled = name.replace("#", " sharp ").replace("+", " plus ")
    levels = [
        "-".join("".join(char if fits_in_tag(char) else " " for char in level).split())
        for level in spelled.split("/")
    ]
    valid = "/".join(filter(None, levels))
    if not valid or valid.isdigit():
        return f"_{valid}"
    return valid
