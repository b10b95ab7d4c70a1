"""What Obsidian takes for a tag, in the notes that we read and in those that we write."""

import unicodedata

from lorepath.base.text import is_word_character

# They join emoji into one.
_JOINERS = "\u200d\ufe0f"


def fits_in_tag(char: str) -> bool:
    """Whether a character can be in one level of a tag. `/` parts the levels."""
    is_emoji = unicodedata.category(char) in ("So", "Sk") and char > "\u2000"
    return is_word_character(char) or is_emoji or char in f"_-{_JOINERS}"


def tag(name: str) -> str:
    """The nearest valid tag: letters, digits, emoji, `_`, `-` and `/`, but not digits alone."""
    # Spelled out, or `c`, `c#` and `c++` would be one tag.
    spelled = name.replace("#", " sharp ").replace("+", " plus ")
    levels = [
        "-".join("".join(char if fits_in_tag(char) else " " for char in level).split())
        for level in spelled.split("/")
    ]
    valid = "/".join(filter(None, levels))
    if not valid or valid.isdigit():
        return f"_{valid}"
    return valid
