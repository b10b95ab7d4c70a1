"""Editing JSONC (JSON with comments) in place. Text outside the edited value is left unchanged."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

Keys = Sequence[str | int]

_GAP = re.compile(r"(?:[ \t\r\n\ufeff]+|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)
_SCALAR = re.compile(r'"(?:[^"\\]++|\\.)*+"|[-+.\w]+')
_COMMENTS_ON_THE_LINE = re.compile(r"(?:[ \t]*(?://[^\r\n]*|/\*.*?\*/))*+")
_COMMENT = re.compile(r"//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_CLOSERS = {"{": "}", "[": "]"}


@dataclass(slots=True)
class _Node:
    value: Any
    start: int
    end: int
    # The offset where the member starts: at its key, if it has one.
    lead: int = 0
    # The offset of the trailing comma, if any.
    comma: int | None = None
    children: dict[str | int, "_Node"] = field(default_factory=dict)


def loads(text: str) -> Any:
    """Parse JSONC. Raise `ValueError` if it is malformed or has a duplicate key."""
    return _parse(text).value


def is_blank(text: str) -> bool:
    return _skip(text, 0) == len(text)


def put(text: str, keys: Keys, value: Any) -> str:
    """Replace the value at `keys`, or add it at the end of its parent, which must exist."""
    root = _parse(text)
    parent = _descend(root, keys[:-1])
    first = next(iter(root.children.values()), None)
    step = (first and _indent(text, first.lead)) or "  "
    if old := parent.children.get(keys[-1]):
        indent = _indent(text, old.lead) if "\n" in text[old.start : old.end] else None
        return text[: old.start] + _dumps(text, value, indent, step) + text[old.end :]
    label = f"{json.dumps(keys[-1])}: " if isinstance(parent.value, dict) else ""
    if not parent.children:
        return _add_first(text, parent, label, value, step)
    last = next(reversed(parent.children.values()))
    indent = _indent(text, last.lead)
    member = label + _dumps(text, value, indent, step)
    at = last.end if last.comma is None else last.comma + 1
    comma_before, comma_after = (",", "") if last.comma is None else ("", ",")
    if indent is None:
        return f"{text[:at]}{comma_before} {member}{comma_after}{text[at:]}"
    # A comment at the end of the last member's line stays with that member.
    end = _end_of(_COMMENTS_ON_THE_LINE, text, at)
    added = f"{_newline(text)}{indent}{member}{comma_after}"
    return text[:at] + comma_before + text[at:end] + added + text[end:]


def remove(text: str, keys: Keys) -> str:
    """Remove the value at `keys` and one comma, keeping the surrounding comments."""
    parent = _descend(_parse(text), keys[:-1])
    node, siblings = parent.children[keys[-1]], list(parent.children.values())
    after = text[node.end :]
    if node.comma is not None:
        after = text[node.end : node.comma] + text[node.comma + 1 :]
    before = text[: node.lead].rstrip(" \t")
    # Remove the preceding line break too, unless that would pull the next text into a comment.
    if after.lstrip(" \t").startswith(("\n", "\r")):
        before = before.removesuffix("\n").removesuffix("\r")
    elif before.endswith("\n"):
        before = _before_rest_of_line(text, node, siblings)
    if len(siblings) == 1 and not before[parent.start + 1 :].strip():
        if after.lstrip().startswith(("}", "]")):
            return before.rstrip() + after.lstrip()
    elif node.comma is None and len(siblings) > 1 and (comma := siblings[-2].comma):
        before = before[:comma] + before[comma + 1 :]
    return before + after


def is_empty(text: str, keys: Keys) -> bool:
    """Whether the object or list at `keys` holds nothing, not even a comment."""
    node = _descend(_parse(text), keys)
    return not text[node.start + 1 : node.end - 1].strip()


def source(text: str, keys: Keys) -> str | None:
    """Return the text of the value at `keys`, or None if there is none."""
    try:
        node = _descend(_parse(text), keys)
    except KeyError:
        return None
    return text[node.start : node.end]


def with_source(text: str, keys: Keys, new: str) -> str:
    """Replace the text of the value at `keys`."""
    node = _descend(_parse(text), keys)
    return text[: node.start] + new + text[node.end :]


def comments(text: str) -> set[str]:
    found = re.findall(f"{_SCALAR.pattern}|({_COMMENT.pattern})", text, re.DOTALL)
    return set(filter(None, found))


def with_empty_form(text: str, keys: Keys, earlier: str) -> str:
    """Give an empty object or list its `earlier` text, if that is null or differs in spacing."""
    node = _descend(_parse(text), keys)
    now = "".join(text[node.start : node.end].split())
    is_same = now == "".join(earlier.split()) or (earlier == "null" and now in ("{}", "[]"))
    if node.children or not is_same:
        return text
    return text[: node.start] + earlier + text[node.end :]


def _before_rest_of_line(text: str, node: _Node, siblings: list[_Node]) -> str:
    """Return the text to keep before a removed member that starts a line and shares it."""
    before = text[: node.lead]
    if node is siblings[-1] and len(siblings) > 1:
        joined = before.rstrip(" \t").removesuffix("\n").removesuffix("\r")
        comments = _COMMENT.findall(joined, siblings[-2].end)
        if not (comments and comments[-1].startswith("//") and joined.endswith(comments[-1])):
            return joined
    return before


def _add_first(text: str, parent: _Node, label: str, value: Any, step: str) -> str:
    line = text[text.rfind("\n", 0, parent.start) + 1 : parent.start]
    outer = line[: len(line) - len(line.lstrip(" \t"))]
    before = text[: parent.end - 1].rstrip()
    member = label + _dumps(text, value, outer + step, step)
    newline = _newline(text)
    return f"{before}{newline}{outer}{step}{member}{newline}{outer}{text[parent.end - 1 :]}"


def _dumps(text: str, value: Any, indent: str | None, step: str) -> str:
    if indent is None:
        return json.dumps(value)
    return json.dumps(value, indent=step).replace("\n", _newline(text) + indent)


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _indent(text: str, at: int) -> str | None:
    """Return the indentation before offset `at`, or None if other text precedes it on its line."""
    before = text[text.rfind("\n", 0, at) + 1 : at]
    return None if before.strip(" \t") else before


def _descend(node: _Node, keys: Keys) -> _Node:
    for key in keys:
        node = node.children[key]
    return node


def _parse(text: str) -> _Node:
    try:
        root = _value(text, _skip(text, 0))
    except RecursionError:
        raise ValueError("It is nested too deeply") from None
    if (end := _skip(text, root.end)) < len(text):
        raise json.JSONDecodeError("Expected the end", text, end)
    return root


def _value(text: str, at: int) -> _Node:
    if text[at : at + 1] in _CLOSERS:
        return _container(text, at)
    found = _SCALAR.match(text, at)
    try:
        value = json.loads(found[0] if found else "")
    except ValueError:
        raise json.JSONDecodeError("Expected a value", text, at) from None
    return _Node(value, at, _end_of(_SCALAR, text, at))


def _container(text: str, start: int) -> _Node:
    closer = _CLOSERS[text[start]]
    children: dict[str | int, _Node] = {}
    at = _skip(text, start + 1)
    while not text.startswith(closer, at):
        lead = at
        key: str | int = len(children)
        if closer == "}":
            key, at = _key(text, at)
        if key in children:
            raise json.JSONDecodeError("Duplicate key", text, lead)
        child = children[key] = _value(text, at)
        child.lead = lead
        at = _skip(text, child.end)
        if text.startswith(",", at):
            child.comma, at = at, _skip(text, at + 1)
        elif not text.startswith(closer, at):
            raise json.JSONDecodeError(f"Expected , or {closer}", text, at)
    values = {key: child.value for key, child in children.items()}
    value = values if closer == "}" else list(values.values())
    return _Node(value, start, at + 1, children=children)


def _key(text: str, at: int) -> tuple[str, int]:
    """Parse a member's key. Return it and the offset where its value starts."""
    key = _value(text, at)
    colon = _skip(text, key.end)
    if not isinstance(key.value, str) or not text.startswith(":", colon):
        raise json.JSONDecodeError("Expected a key and a colon", text, at)
    return key.value, _skip(text, colon + 1)


def _skip(text: str, at: int) -> int:
    return _end_of(_GAP, text, at)


def _end_of(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at
