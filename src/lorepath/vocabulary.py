"""The memory types and relationship types, and how users' spellings of them are read."""

import unicodedata
from collections.abc import Collection, Iterable

from lorepath.errors import ValidationError
from lorepath.text import quoted

TANA_NODE = "tana_node"
MEMORYGRAPH_TYPES = (
    *("task", "code_pattern", "problem", "solution", "project", "technology", "error", "fix", "command"),
    *("file_context", "workflow", "general", "conversation"),
)
WRITABLE_TYPES = (*MEMORYGRAPH_TYPES, "decision", "pattern")
MEMORY_TYPES = (*WRITABLE_TYPES, TANA_NODE)

CATEGORIES = {
    "causal": ("CAUSES", "TRIGGERS", "LEADS_TO", "PREVENTS", "BREAKS"),
    "solution": ("SOLVES", "ADDRESSES", "ALTERNATIVE_TO", "IMPROVES", "REPLACES"),
    "context": ("OCCURS_IN", "APPLIES_TO", "WORKS_WITH", "REQUIRES", "USED_IN"),
    "learning": ("BUILDS_ON", "CONTRADICTS", "CONFIRMS", "GENERALIZES", "SPECIALIZES"),
    "similarity": ("SIMILAR_TO", "VARIANT_OF", "RELATED_TO", "ANALOGY_TO", "OPPOSITE_OF"),
    "workflow": ("FOLLOWS", "DEPENDS_ON", "ENABLES", "BLOCKS", "PARALLEL_TO"),
    "quality": ("EFFECTIVE_FOR", "INEFFECTIVE_FOR", "PREFERRED_OVER", "DEPRECATED_BY", "VALIDATED_BY"),
}
RELATIONSHIP_TYPES = tuple(name for names in CATEGORIES.values() for name in names)
TWO_WAY = frozenset(
    {"ALTERNATIVE_TO", "WORKS_WITH", "CONTRADICTS", "SIMILAR_TO", "RELATED_TO", "OPPOSITE_OF", "PARALLEL_TO"}
)

# Tana's five kinds of hop, in the order in which one is preferred when several join two nodes.
TANA_KINDS = ("parent", "child", "field", "reference", "sibling")
# Only these are stored: `parent` is a `child` link walked backwards, and `sibling` is two of them.
TANA_LINKS = frozenset({"child", "field", "reference"})
RESERVED = frozenset({*TANA_KINDS, *CATEGORIES})

_LONGEST_TYPE = 100


def type_name(text: str) -> str:
    """`depends-on` and `Depends on` both give `DEPENDS_ON`."""
    letters = unicodedata.normalize("NFC", text[: 4 * _LONGEST_TYPE].upper())
    words = "".join(char if unicodedata.category(char)[0] in "LNM" else " " for char in letters).split()
    return "_".join(words)[:_LONGEST_TYPE].rstrip("_")


def memory_type(text: str, known: Collection[str] = MEMORY_TYPES) -> str:
    name = text if text in known else type_name(text).lower()
    if name == TANA_NODE and name not in known:
        raise ValidationError("The type tana_node is kept for nodes imported from Tana. Use another type.")
    if name not in known:
        raise _unknown("memory type", text, name, known)
    return name


def relationship_type(text: str, imported: Collection[str]) -> str:
    """The type that a new link is given."""
    name = text if text in RELATIONSHIP_TYPES else type_name(text)
    if name.lower() in RESERVED:
        members = CATEGORIES.get(name.lower())
        advice = f"Use one of its types: {', '.join(members)}." if members else "Use RELATED_TO or the like."
        what = "a category of relationship types" if members else "Tana's own links"
        raise ValidationError(f"The name {quoted(text)} is reserved for {what}. {advice}")
    if name not in RELATIONSHIP_TYPES and name not in imported:
        raise _unknown("relationship type", text, name, [*RELATIONSHIP_TYPES, *imported])
    return name


def relation_kinds(names: Iterable[str], imported: Collection[str]) -> frozenset[str]:
    """Read a filter, which may name relationship types, categories of them, and Tana's kinds."""
    kinds: set[str] = set()
    for text in set(names):
        name = type_name(text)
        if name.lower() in RESERVED:
            kinds.update(CATEGORIES.get(name.lower(), [name.lower()]))
        elif name in RELATIONSHIP_TYPES or name in imported:
            kinds.add(name)
        else:
            raise _unknown("relationship type", text, name, [*RELATIONSHIP_TYPES, *imported, *RESERVED])
    return frozenset(kinds)


def stored_kinds(kinds: Iterable[str]) -> frozenset[str]:
    """The stored link types that these kinds of hop are made of."""
    return frozenset("child" if kind in ("parent", "sibling") else kind for kind in kinds)


def imported_type(text: str) -> str:
    """The type under which a relation name from a file is stored."""
    name = text if text in RELATIONSHIP_TYPES else type_name(text) or "LINKED_TO"
    return f"IMPORTED_{name}" if name.lower() in RESERVED else name


def _unknown(what: str, typed: str, name: str, known: Collection[str]) -> ValidationError:
    import difflib

    by_form = {option.upper(): option for option in known}
    nearest = [by_form[form] for form in difflib.get_close_matches(name.upper(), by_form, n=3, cutoff=0)]
    everything = f" All types: {', '.join(known)}." if len(known) <= len(MEMORY_TYPES) else ""
    return ValidationError(f"Unknown {what} {quoted(typed)}. Nearest: {', '.join(nearest)}.{everything}")
