"""Converting the properties ("facts") of a node or edge into a memory or link record."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from lorepath.base import validate
from lorepath.base.text import storable
from lorepath.domain import extras, vocabulary
from lorepath.domain.memory import MemoryRecord
from lorepath.domain.records import UNTIMED, LinkRecord
from lorepath.exchange.formats.lists.headings import STATED_TYPE, TYPE_NAMES, bare

# Non-empty property values, keyed by the file's column name or GraphML key.
Facts = dict[str, str]

_TITLE_NAMES = ("label", "title", "name", "nodelabel")
# Gephi's "Type" column holds the direction, not the link type.
_UNDIRECTED = ("undirected", "mutual")
_DIRECTIONS = ("directed", "mixed", *_UNDIRECTED)
_NUMBER = re.compile(r"[-+]?[\d.,]+(?:e[-+]?\d+)? ?%?", re.IGNORECASE)
_DECIMAL = re.compile(r"(\+?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)\s?(%?)", re.IGNORECASE)


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def is_a_type(text: str) -> bool:
    """Whether a cell could be a link type: it is not empty, a number or a direction."""
    return bool(text) and text.lower() not in _DIRECTIONS and not is_number(text)


def take(facts: Facts, names: Sequence[str], fits: Callable[[str], object] = bool) -> str:
    """Pop the first value that `fits`, trying keys in the order of `names` (in `bare` form)."""
    keys = [key for key, value in facts.items() if bare(key) in names and fits(value)]
    if not keys:
        return ""
    return facts.pop(min(keys, key=lambda key: names.index(bare(key))))


def title_of(facts: Mapping[str, str]) -> str:
    return storable(take(dict(facts), _TITLE_NAMES))


def take_is_undirected(facts: Facts) -> bool:
    """Pop the direction from a link's facts, and return whether the link is undirected."""
    direction = take(facts, (*TYPE_NAMES, "direction"), lambda text: text.lower() in _DIRECTIONS)
    return direction.lower() in _UNDIRECTED


def memory_of(name: str, given: Facts, now: int) -> MemoryRecord:
    """Build a node's memory. Unknown properties are appended to the content, to be searchable."""
    facts = dict(given)
    title = take(facts, _TITLE_NAMES) or name
    tags = take(facts, ["tags"]).split(",")
    stated_type = take(facts, ["type", "labelv"])
    type = vocabulary.type_name(stated_type).lower()
    if type not in vocabulary.WRITABLE_TYPES:
        tags.append(stated_type)
        type = "general"
    status = take(facts, ["status"], lambda text: text.lower() in vocabulary.STATUSES)
    project = take(facts, ["project"])
    importance = _take_fraction(facts, "importance")
    text = take(facts, ["content", "description"]) or title
    lines = [f"{key}: {value}" for key, value in facts.items()]
    return MemoryRecord(
        id=storable(name),
        type=type,
        title=storable(title),
        content=storable("\n".join([text, *lines])),
        created=now,
        updated=now,
        tags=validate.tag_forms(map(storable, tags)),
        project=storable(project) or None,
        status=status.lower() or None,
        **importance,
    )


def take_type(facts: Facts) -> str:
    """Pop and return the link's type as the file spells it, or "" if it has none."""
    return facts.pop(STATED_TYPE, "") or take(facts, TYPE_NAMES, is_a_type)


def link_of(source: str, target: str, type: str, given: Facts) -> LinkRecord:
    """Build a link's record. Unknown properties go into `extra`."""
    # GraphML often repeats the type as a label.
    facts = {key: value for key, value in given.items() if (key, value) != ("label", type)}
    context = take(facts, ["context"])
    strength = _take_fraction(facts, "strength")
    return LinkRecord(
        id="",
        from_id=storable(source),
        to_id=storable(target),
        type=vocabulary.imported_type(type),
        valid_from=UNTIMED,
        recorded=UNTIMED,
        context=storable(context) or None,
        extra=extras.foreign(facts),
        **strength,
    )


def _take_fraction(facts: Facts, name: str) -> dict[str, Any]:
    """Pop a number from 0 to 1, and return it as a keyword argument. Return {} if there is none."""
    text = take(facts, [name], lambda text: _fraction(text) is not None)
    return {name: _fraction(text)} if text else {}


def _fraction(text: str) -> float | None:
    found = _DECIMAL.fullmatch(text)
    if not found:
        return None
    number = float(found[1].replace(",", "."))
    if found[2]:
        number /= 100
    return number if number <= 1 else None
