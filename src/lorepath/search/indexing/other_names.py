"""What a memory is called besides its title, and the hidden index terms that find it by those.

A hidden term begins with `#`, which no term of a text or a query does. A name's term is a hash of
its first two words, so that a text can be checked for names with two look-ups per word.
"""

import re

from lorepath.base.patterns import regex
from lorepath.domain.hashes import opening_of, title_form
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.ownership import RECORD_TAG

# Every memory with another name has this term too, so that most stores need no look-ups.
HAS_ANY = "#named"

# As in "Mercury (planet)".
_QUALIFIER = regex(r"(?<=\S) \([^()]+\)\Z")
# The emoji and symbols that may decorate the start of a title.
_DECORATION = regex("[\u200d\u2190-\u2bff\ufe0f\U0001f000-\U0001faff]+ *(?=\\w)")
# As in `PAY-17` and `ADR 0012`. Only the well-known kinds of record may be written loosely.
RECORD_NUMBER = regex(r"(?:([A-Z][A-Z0-9]{1,9})-|((?i:adr|rfc|pep|kep))[-_ ]?#?)(\d{1,7})")
_LEADING_NUMBER = regex(rf"\[?{RECORD_NUMBER.pattern}(?![\w-]|\.\d)")
_FILE_NUMBER = regex(r"(?i:adr[-_ ]?)?(\d{1,7})(?!\d|-\d\d-\d\d)")


def of(memory: MemoryRecord) -> list[str]:
    """Return a memory's aliases, and its title without a final qualifier or a leading emoji."""
    names = list(memory.mirror.aliases)
    if memory.title.endswith(")") and (qualifier := _QUALIFIER.search(memory.title)):
        names.append(memory.title[: qualifier.start()])
    if not memory.title[:1].isascii() and (decoration := _DECORATION.match(memory.title)):
        names.append(memory.title[decoration.end() :])
    return names


def record_number(memory: MemoryRecord) -> str | None:
    """Return the number that begins a memory's title, or a decision record's file name."""
    mirror = memory.mirror
    if mirror.file and RECORD_TAG in mirror.tag_aliases:
        found = _FILE_NUMBER.match(mirror.file.path.rpartition("/")[2])
        if found:
            return f"ADR-{int(found[1])}"
    found = _LEADING_NUMBER.match(memory.title)
    return found and number_form(found)


def number_form(found: re.Match[str]) -> str:
    """Return `ADR-12` for a match of `RECORD_NUMBER` such as `adr 0012`."""
    return f"{(found[1] or found[2]).upper()}-{int(found[3])}"


def term(opening: int) -> str:
    return f"#{opening:x}"


def term_of(name: str) -> str:
    return term(opening_of(title_form(name)))


def terms(memory: MemoryRecord) -> list[str]:
    names = of(memory)
    if number := record_number(memory):
        names.append(number)
    return [HAS_ANY, *dict.fromkeys(map(term_of, names))] if names else []
