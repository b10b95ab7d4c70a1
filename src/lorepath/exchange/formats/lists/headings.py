"""Interpreting column headings and GraphML keys: endpoints, link types and Neo4j syntax."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import product

# Heading of a column that is always the link type: Neo4j's `:TYPE`, or `type` in `--columns`.
STATED_TYPE = ":TYPE"
# Headings that can mean the link type, in `bare` form and by priority. Generic words come last,
# since they may mean something else in a file that also has a specific one.
TYPE_NAMES = (
    *("labele", "relationshiptype", "relationtype", "relationship", "relation", "rel", "reltype"),
    *("linktype", "edgetype", "predicate", "interaction", "type", "kind", "label", "link", "edge"),
    "edgelabel",
)

# Pairs of (source headings, matching target headings).
_FAMILIES = (
    (("source", "src"), ("target", "dst", "dest", "destination")),
    (("subject",), ("object",)),
    (("head",), ("tail",)),
    (("node1",), ("node2",)),
    (("package", "dependent"), ("dependency", "dependson")),
    (("parent",), ("child",)),
    (("from",), ("to",)),
    (("start",), ("end",)),
)
_SOURCES = tuple(word for sources, _ in _FAMILIES for word in sources)
_TARGETS = tuple(word for _, targets in _FAMILIES for word in targets)
_ENDINGS = ("", "id", "node", "nodeid", "name", "memoryid")
# If the header has another endpoint pair, from/to and start/end are a time range.
_TIMES = ("from", "start")
_MARKS = re.compile(r"[\W_]")
# Neo4j's `name:kind(id space){options}`.
_NEO4J = re.compile(
    r"(?P<name>[^:]*):\s*(?P<kind>start_id|end_id|id|type|ignore|string|int|long|float|double"
    r"|boolean|date|datetime)(?:\[\])?\s*(?:\((?P<space>[^()]*)\))?(?:\{.*\})?",
    re.IGNORECASE,
)

# The column indexes of a source and a target.
Pair = tuple[int, int]


@lru_cache(maxsize=1_000)
def bare(name: str) -> str:
    """Lowercase a name and strip punctuation, so that `Source ID` equals `source_id`."""
    return _MARKS.sub("", name).lower()


def pairs(cells: Sequence[str]) -> list[Pair]:
    """Return the candidate (source, target) column pairs. An unambiguous header has just one."""
    kinds = list(map(neo4j_kind, cells))
    if "start_id" in kinds and "end_id" in kinds:
        return [(kinds.index("start_id"), kinds.index("end_id"))]
    names = [bare(property_name(cell)) for cell in cells]
    found = [pair for family in _FAMILIES if (pair := _pair(names, *family))]
    if not found:
        return list(product(_columns(names, _SOURCES), _columns(names, _TARGETS)))
    # Next to subject and object columns, `source` may be provenance and not an endpoint.
    is_plain = names[found[0][0]].startswith("source") and "object" not in names
    timeless = [pair for pair in found if names[pair[0]] not in _TIMES]
    if is_plain or not timeless:
        return found[:1]
    return timeless


def _pair(names: list[str], sources: Sequence[str], targets: Sequence[str]) -> Pair | None:
    """Find the first source and target columns, preferring headings with the same suffix."""
    for source, ending, target in product(sources, _ENDINGS, targets):
        if source + ending in names and target + ending in names:
            return names.index(source + ending), names.index(target + ending)
    return next(product(_columns(names, sources), _columns(names, targets)), None)


def _columns(names: list[str], words: Sequence[str]) -> list[int]:
    """Return, for each word, the first column named that word with one of `_ENDINGS`."""
    columns = []
    for word in words:
        spellings = (word + ending for ending in _ENDINGS)
        columns += [names.index(name) for name in spellings if name in names][:1]
    return columns


def neo4j_kind(heading: str) -> str:
    found = _NEO4J.fullmatch(heading)
    return found["kind"].lower() if found else ""


def id_space(heading: str) -> str:
    """Return the `Actor` of `:START_ID(Actor)`. A Neo4j id is unique only within its id space."""
    found = _NEO4J.fullmatch(heading)
    return (found and found["space"]) or ""


def property_name(heading: str) -> str:
    """Return a column's property name, such as `since` for Neo4j's `since:int`."""
    found = _NEO4J.fullmatch(heading)
    if not found or found["kind"].lower() == "id":
        return heading
    if found["kind"].lower() == "type" and not found["name"]:
        return STATED_TYPE
    return found["name"].strip() or heading
