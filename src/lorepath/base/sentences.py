"""Where sentences begin and end. The end of a line ends one too."""

import re

from lorepath.base.text import one_line
from lorepath.limits import SNIPPET

# A full stop after a title, an initial or a short form ends no sentence.
_SHORT_FORM = r"(?<!\b[A-Z])(?<!\b[DMJS]r)(?<!\b[MS][st])(?<!\bMrs)(?<!\b[ei]\.[ge])(?<!\bvs)"
_END = re.compile(rf"(?:{_SHORT_FORM}\.|[!?])[\"'”’)\]]*(?=\s+[^a-z\s])|[。！？]|\n")
# How much is kept before the words, where a sentence is too long.
_LEAD_IN = 90


def split(text: str) -> list[str]:
    """A text's sentences, in a form to compare.

    Letter case counts, as in `-d` and `-D`, but for the capital that opens a sentence. Of spaces,
    only indentation counts. A closing full stop is dropped.
    """
    found = []
    for line in text.strip().splitlines():
        indentation = line[: len(line) - len(line.lstrip())]
        for sentence in _END.sub("\\g<0>\n", line).split("\n"):
            if words := " ".join(sentence.split()).removesuffix("."):
                opening = words[0].lower() if words[1:2].islower() else words[0]
                found.append(indentation + opening + words[1:])
    return found


def around(text: str, start: int, end: int) -> str:
    """The sentence that holds `text[start:end]`, on one line and cut to the length of a snippet."""
    # No more than this can be shown, so a long text is not read.
    first = max(0, start - 2 * SNIPPET)
    last = min(len(text), end + 2 * SNIPPET)
    for ending in _END.finditer(text, first, last):
        if ending.end() <= start:
            first = ending.end()
        elif ending.end() >= end:
            last = ending.end()
            break
    sentence = " ".join(text[first:last].split())
    if len(sentence) <= SNIPPET or start - first <= _LEAD_IN:
        return one_line(sentence, SNIPPET)
    space = text.find(" ", start - _LEAD_IN, start)
    first = space + 1 if space >= 0 else start - _LEAD_IN
    return one_line(f"…{text[first:last]}", SNIPPET)
