"""Sentence splitting. A line break also ends a sentence."""

from lorepath.base import secrets
from lorepath.base.patterns import regex
from lorepath.base.text import one_line
from lorepath.limits import SNIPPET

# A full stop after a title (Dr.), an initial or an abbreviation does not end a sentence.
_SHORT_FORM = r"(?<!\b[A-Z])(?<!\b[DMJS]r)(?<!\b[MS][st])(?<!\bMrs)(?<!\b[ei]\.[ge])(?<!\bvs)"
_END = regex(rf"(?:{_SHORT_FORM}\.|[!?])[\"'”’)\]]*(?=\s+[^a-z\s])|[。！？]|\n")
# How far past a sentence's ends to look for a secret that crosses them.
_LONGEST_SECRET = 300
# Characters kept before the match when a sentence is too long to show in full.
_LEAD_IN = 90


def split(text: str) -> list[str]:
    """Split a text into sentences, normalized for comparison.

    Case is preserved (`-d` differs from `-D`), except for a sentence's initial capital. Whitespace
    is collapsed, except for indentation. A final full stop is dropped.
    """
    found = []
    for line in text.strip().splitlines():
        indentation = line[: len(line) - len(line.lstrip())]
        for sentence in _END.sub("\\g<0>\n", line).split("\n"):
            if words := " ".join(sentence.split()).removesuffix("."):
                opening = words[0].lower() if words[1:2].islower() else words[0]
                found.append(indentation + opening + words[1:])
    return found


def start_after(text: str, earliest: int, latest: int) -> int:
    """Return the first place in this range where a sentence begins, or else a word."""
    ending = _END.search(text, earliest, latest + 1)
    return ending.end() if ending else text.find(" ", earliest, latest) + 1 or earliest


def end_before(text: str, earliest: int, latest: int) -> int:
    """Return the last place in this range where a sentence ends, or else a word."""
    ends = [ending.end() for ending in _END.finditer(text, earliest, latest)]
    return ends[-1] if ends else max(text.rfind(" ", earliest, latest), 0) or latest


def around(text: str, start: int, end: int) -> str:
    """Return the sentence containing `text[start:end]`, as one line of snippet length at most."""
    # Scan only as far as a snippet can show, so that long texts stay cheap.
    first = max(0, start - 2 * SNIPPET)
    last = min(len(text), end + 2 * SNIPPET)
    for ending in _END.finditer(text, first, last):
        if ending.end() <= start:
            first = ending.end()
        elif ending.end() >= end:
            last = ending.end()
            break
    # Neither end may cut a secret in two.
    before = max(0, first - _LONGEST_SECRET)
    for secret in secrets.find(text[before : last + _LONGEST_SECRET]):
        if before + secret.start < first < before + secret.end:
            first = before + secret.end
        elif before + secret.start < last < before + secret.end:
            last = before + secret.start
    sentence = " ".join(text[first:last].split())
    if len(sentence) <= SNIPPET or start - first <= _LEAD_IN:
        return one_line(sentence, SNIPPET)
    space = text.find(" ", start - _LEAD_IN, start)
    first = space + 1 if space >= 0 else start - _LEAD_IN
    if secrets.find(sentence):
        first = start
    return one_line(f"…{text[first:last]}", SNIPPET)
