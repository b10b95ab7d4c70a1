"""The memory types and relationship types, and the parsing of their names."""

import unicodedata
from collections.abc import Collection, Iterable
from typing import Literal

from lorepath.base.text import is_word_character, quoted
from lorepath.errors import ValidationError

TANA_NODE = "tana_node"
NOTE = "note"
DECISION = "decision"
# Maps each mirrored memory type to the name of its source in messages.
MIRRORED_TYPES = {TANA_NODE: "Tana", NOTE: "a folder of notes"}
MEMORYGRAPH_TYPES = (
    "task",
    "code_pattern",
    "problem",
    "solution",
    "project",
    "technology",
    "error",
    "fix",
    "command",
    "file_context",
    "workflow",
    "general",
    "conversation",
)
WRITABLE_TYPES = (*MEMORYGRAPH_TYPES, DECISION, "pattern")
MEMORY_TYPES = (*WRITABLE_TYPES, *MIRRORED_TYPES)
PROBLEM_TYPES = ("problem", "error")
# A memory of these types is open work unless its status or a link closes it.
WORK_TYPES = ("task", *PROBLEM_TYPES)
# The memory types that stay in the briefing, however old they are.
KEY_TYPES = (DECISION, "command", "workflow", "pattern", "code_pattern")
STATUSES = ("open", "done")

CATEGORIES = {
    "causal": ("CAUSES", "TRIGGERS", "LEADS_TO", "PREVENTS", "BREAKS"),
    "solution": ("SOLVES", "ADDRESSES", "ALTERNATIVE_TO", "IMPROVES", "REPLACES"),
    "context": ("OCCURS_IN", "APPLIES_TO", "WORKS_WITH", "REQUIRES", "USED_IN"),
    "learning": ("BUILDS_ON", "CONTRADICTS", "CONFIRMS", "GENERALIZES", "SPECIALIZES"),
    "similarity": ("SIMILAR_TO", "VARIANT_OF", "RELATED_TO", "ANALOGY_TO", "OPPOSITE_OF"),
    "workflow": ("FOLLOWS", "DEPENDS_ON", "ENABLES", "BLOCKS", "PARALLEL_TO"),
    "quality": (
        "EFFECTIVE_FOR",
        "INEFFECTIVE_FOR",
        "PREFERRED_OVER",
        "DEPRECATED_BY",
        "VALIDATED_BY",
    ),
}
RELATIONSHIP_TYPES = tuple(name for names in CATEGORIES.values() for name in names)
# Symmetric relationship types, whose direction does not matter.
TWO_WAY = frozenset(
    {
        "ALTERNATIVE_TO",
        "WORKS_WITH",
        "CONTRADICTS",
        "SIMILAR_TO",
        "RELATED_TO",
        "OPPOSITE_OF",
        "PARALLEL_TO",
    }
)
# A problem is solved if it is the target of a link of one of these types.
SOLVING = ("SOLVES", "ADDRESSES")
# A memory is superseded if it is the target of `REPLACES`, or the source of `DEPRECATED_BY`.
REPLACES, DEPRECATED_BY = "REPLACES", "DEPRECATED_BY"

# Links a part to its whole. It has no category, and is registered as a custom type on first use.
PART_OF = "PART_OF"
# A task is postponed if it has this tag and this context key, whose value is true or an end time.
DEFERRED = "deferred"
# An imported task is not ready if it has this tag and this context key, whose value says why.
NOT_READY, PLAN_STATUS = "not-ready", "plan_status"
# Each tag that keeps a task from being ready, with its context key.
HOLDS = {DEFERRED: DEFERRED, NOT_READY: PLAN_STATUS}
# The values of that key which mean that somebody is working on the task.
UNDER_WAY = ("in progress", "hooked", "in review")

# Tana's five kinds of hop, in order of preference when several connect the same two nodes.
TANA_KINDS = ("parent", "child", "field", "reference", "sibling")
# Only these are stored: `parent` is a `child` link walked backwards, and `sibling` is two of them.
MIRROR_LINK_TYPES = frozenset({"child", "field", "reference"})
# The kinds of hop that texts imply. They are worked out when asked for, and never stored.
MENTION, OVERLAP = "mention", "overlap"
IMPLIED_KINDS = (MENTION, OVERLAP)
_IMPLIED_NAMES = {"implied": IMPLIED_KINDS, MENTION: (MENTION,), OVERLAP: (OVERLAP,)}
RESERVED = frozenset({*TANA_KINDS, *CATEGORIES})

# The direction of a hop's arrow in a drawing, relative to the direction of traversal.
Pointing = Literal["forward", "back", "none"]

_LONGEST_TYPE = 100


def hop_kind(link_type: str, *, outgoing: bool) -> str:
    """Return the name of a hop along or against a link: a reversed `child` link is `parent`."""
    if link_type == "child" and not outgoing:
        return "parent"
    return link_type


def pointing(kind: str, *, outgoing: bool) -> Pointing:
    """Return the direction in which to draw the arrow for a hop of this kind."""
    if kind in TWO_WAY or kind in ("sibling", OVERLAP):
        return "none"
    # `parent` goes against its stored link, but reads forwards: "whose parent is".
    if outgoing or kind == "parent":
        return "forward"
    return "back"


def stored_kinds(kinds: Iterable[str]) -> frozenset[str]:
    """Return the stored link types that are needed to follow these kinds of hop."""
    return frozenset("child" if kind in ("parent", "sibling") else kind for kind in kinds)


def type_name(text: str) -> str:
    """Normalize a type name: `depends-on` and `Depends on` both give `DEPENDS_ON`."""
    upper = unicodedata.normalize("NFC", text[: 4 * _LONGEST_TYPE].upper())
    spaced = "".join(char if is_word_character(char) else " " for char in upper)
    return "_".join(spaced.split())[:_LONGEST_TYPE].rstrip("_")


def memory_type(text: str, known: Collection[str] = MEMORY_TYPES) -> str:
    """Parse a memory type. Raises `ValidationError` unless it is one of `known`."""
    if text in known:
        return text
    name = type_name(text).lower()
    if name in known:
        return name
    if name in MIRRORED_TYPES:
        raise ValidationError(
            f"The type {name} is reserved for nodes imported from {MIRRORED_TYPES[name]}. "
            "Use another type, such as general."
        )
    raise _unknown("memory type", text, known)


def relationship_type(text: str, imported: Collection[str], *, may_be_new: bool = False) -> str:
    """Parse and validate the relationship type of a new link."""
    if text in RELATIONSHIP_TYPES:
        return text
    name = type_name(text)
    if members := CATEGORIES.get(name.lower()):
        raise ValidationError(
            f"The name {quoted(text)} is reserved for a category of relationship types. "
            f"Use one of its types: {', '.join(members)}."
        )
    if name.lower() in TANA_KINDS:
        raise ValidationError(
            f"The name {quoted(text)} is reserved for Tana's own links. Use RELATED_TO or the like."
        )
    if name in RELATIONSHIP_TYPES or name in (PART_OF, *imported) or (name and may_be_new):
        return name
    refusal = _unknown("relationship type", text, [*RELATIONSHIP_TYPES, *imported])
    if not name:
        raise refusal
    raise ValidationError(f"{refusal} To add a type of your own, make a link with new_type.")


def relation_kinds(
    names: Iterable[str], imported: Collection[str], *, implied_too: bool = False
) -> frozenset[str]:
    """Resolve a filter's relationship types, categories and Tana kinds to a set of hop kinds."""
    implied = _IMPLIED_NAMES if implied_too else {}
    kinds: set[str] = set()
    for text in set(names):
        name = type_name(text)
        if name.lower() in CATEGORIES:
            kinds.update(CATEGORIES[name.lower()])
        elif name.lower() in TANA_KINDS:
            kinds.add(name.lower())
        elif name in RELATIONSHIP_TYPES or name in (PART_OF, *imported):
            kinds.add(name)
        elif name.lower() in implied:
            kinds.update(implied[name.lower()])
        elif name.lower() in _IMPLIED_NAMES:
            raise ValidationError(f"{quoted(text)} names implied links, which only a path takes.")
        else:
            known = [*RELATIONSHIP_TYPES, *imported, *RESERVED, *implied]
            raise _unknown("relationship type", text, known)
    return frozenset(kinds)


def imported_type(text: str) -> str:
    """Return the link type for an imported relation name. A reserved name gets a prefix."""
    if text in RELATIONSHIP_TYPES:
        return text
    name = type_name(text) or "LINKED_TO"
    if name.lower() in RESERVED:
        return f"IMPORTED_{name}"
    return name


def _unknown(what: str, typed: str, known: Collection[str]) -> ValidationError:
    import difflib

    by_form = {option.upper(): option for option in known}
    closest_forms = difflib.get_close_matches(type_name(typed), by_form, n=3, cutoff=0)
    nearest = ", ".join(by_form[form] for form in closest_forms)
    message = f"Unknown {what} {quoted(typed)}. Nearest: {nearest}."
    # The memory types are few enough to list.
    if len(known) <= len(MEMORY_TYPES):
        message += f" All types: {', '.join(known)}."
    return ValidationError(message)
