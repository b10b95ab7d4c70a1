"""Parsing YAML front matter. All values stay strings, so `no` does not become False."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml
from yaml.composer import Composer
from yaml.cyaml import CParser  # type: ignore[attr-defined]
from yaml.resolver import BaseResolver

from lorepath.base.text import one_line, storable

_FRONT_MATTER = re.compile(r"\n*---[ \t]*\n(?P<yaml>(?:.*\n)*?)---[ \t]*(?:\n|\Z)")
_NULLS = ("", "~", "null", "Null", "NULL")
_LINK = r"""\[\[(?!["']|[\d.\s-]*,[\d.,\s-]*\])[^\[\]\n]+\]\]"""
# A value made only of unquoted wiki links, which YAML would misread. `[[1, 2]]` is not a link.
_BARE_LINKS = re.compile(
    rf"^(?P<key>[ \t]*(?:-|[^\s:][^\n:]*:)[ \t]+)(?P<links>(?:{_LINK}[, \t]*)+)$", re.MULTILINE
)
# The limit on YAML alias expansion, as a multiple of the front matter's length.
_MOST_GROWTH = 10


class Split(NamedTuple):
    # The values of each property.
    properties: dict[str, list[str]]
    body: str
    # The error, if the front matter is invalid. It is then treated as part of the body.
    trouble: str | None = None


class _Loader(Composer, CParser, BaseResolver):
    """A YAML loader that parses in C but builds nodes in Python, so deep nesting can't crash it."""

    def __init__(self, text: str) -> None:
        CParser.__init__(self, text)
        Composer.__init__(self)
        BaseResolver.__init__(self)


def split(text: str) -> Split:
    found = _FRONT_MATTER.match(text)
    if found is None:
        return Split({}, text)
    try:
        top = _Loader(_BARE_LINKS.sub(_quoted_links, found["yaml"])).get_single_node()
        if top is not None and not isinstance(top, yaml.MappingNode):
            return Split({}, text, "it is not a list of properties")
        longest = _MOST_GROWTH * len(found["yaml"])
        return Split(_properties(top.value if top else [], longest), text[found.end() :])
    except RecursionError:
        return Split({}, text, "it is nested too deeply")
    except yaml.YAMLError as error:
        return Split({}, text, one_line(getattr(error, "problem", None) or str(error), 100))


def _quoted_links(line: re.Match[str]) -> str:
    return line["key"] + json.dumps(re.findall(_LINK, line["links"]), ensure_ascii=False)


def _properties(pairs: list[tuple[Any, Any]], longest: int) -> dict[str, list[str]]:
    properties: dict[str, list[str]] = {}
    length = 0
    for name, node in pairs:
        # YAML aliases can be recursive, so visit each node only once per property.
        seen: set[int] = set()
        if isinstance(name, yaml.ScalarNode) and (values := list(_values(node, seen))):
            properties.setdefault(storable(name.value.strip()), []).extend(values)
            length += sum(map(len, values))
        length += len(seen)
        if length > longest:
            raise yaml.YAMLError("its YAML aliases expand to too much text")
    return properties


def _values(node: Any, seen: set[int]) -> Iterator[str]:
    if id(node) in seen:
        return
    seen.add(id(node))
    match node:
        case yaml.ScalarNode() if node.style or node.value not in _NULLS:
            if text := storable(node.value.strip()):
                yield text
        # YAML parses an unquoted `[[link]]` as a nested list.
        case yaml.SequenceNode(value=[yaml.SequenceNode(value=[yaml.ScalarNode() as name])]) if (
            node.flow_style
        ):
            yield f"[[{storable(name.value)}]]"
        case yaml.SequenceNode():
            for item in node.value:
                yield from _values(item, seen)
        case yaml.MappingNode():
            for _, item in node.value:
                yield from _values(item, seen)
