"""Finding *sequences*: versions, addresses and dates, each of which is indexed as one term."""

import re
from typing import NamedTuple

from lorepath.base.patterns import regex

_DOTTED = r"[0-9]+(?:\.[0-9]+)+"
_DATE = r"[0-9]+(?:[-/_][0-9]+){2,}(?![0-9]*\.[0-9])"
# IPv6 and hardware addresses, and times with seconds, which may follow the T of a timestamp.
_GROUP = "[0-9a-fA-F]{1,4}"
_WITH_COLONS = rf"(?<![0-9A-SU-Za-z]){_GROUP}(?=::|:{_GROUP}:)(?:::?{_GROUP})+(?![0-9a-fA-F])"
_SEQUENCE = regex(rf"(?<![0-9])(?:{_WITH_COLONS}|{_DOTTED}|{_DATE})")
_DIGIT = regex("[0-9]")
_DATE_MARKS = str.maketrans("/_", "--")
# The "v" of "v2.4", which is dropped.
_VERSION_MARK = regex(r"(?<![^\W_])[vV](?=[0-9]+\.[0-9])")


class Split(NamedTuple):
    # The sequences found, as index terms.
    sequences: list[str]
    # The text with a space in place of each sequence.
    rest: str


def split(text: str) -> Split:
    sequences = []

    def take(found: re.Match[str]) -> str:
        # Require a digit, since a name such as `std::add::face` looks like an IPv6 address.
        if not _DIGIT.search(found[0]):
            return found[0]
        sequences.append(found[0].lower().translate(_DATE_MARKS))
        return " "

    rest = _SEQUENCE.sub(take, _VERSION_MARK.sub("", text))
    return Split(sequences, rest)


def start_of_longer(sequence: str) -> str:
    """Return the prefix that matches longer sequences: "2.4." matches 2.4.10, but not 2.40."""
    return sequence + next((mark for mark in ":-" if mark in sequence), ".")
