"""Small rules about users' text that every layer shares."""

import re
import unicodedata

UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_TAG_MARKS = re.compile(r"\A[\s#]+")
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def storable(text: str) -> str:
    """Replace what some engine can't hold (NUL and lone surrogates) with U+FFFD."""
    return UNSTORABLE.sub("\ufffd", text)


def printable(text: str) -> str:
    """Show control characters as escapes, so that stored text can't steer a terminal."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, most: int) -> str:
    """Collapse white space and cut to `most` characters, marking the cut."""
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1].rstrip() + "…"


def quoted(value: object) -> str:
    """A caller's value as an error message shows it: short, and safe to print."""
    return f"'{printable(one_line(str(value), 80))}'"


def counted(number: int, singular: str, plural: str = "") -> str:
    """`1 hop`, `2 hops`."""
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def caseless(text: str) -> str:
    """The form in which two titles are equal when they differ only in case or Unicode composition."""
    if text.isascii():
        return text.strip().lower()
    return unicodedata.normalize("NFC", text.strip().casefold())


def tag_form(tag: str) -> str:
    """A tag as it is stored and compared."""
    return unicodedata.normalize("NFC", _TAG_MARKS.sub("", tag).rstrip().lower())
