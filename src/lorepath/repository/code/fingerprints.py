"""A hash of a definition's syntax tree, which comments, docstrings and formatting don't change.

Only tokens and their nesting count, so the hash does not depend on what a grammar calls its nodes.
A node with one child is that child, which makes optional parentheses and braces vanish.
"""

import hashlib
import re

from tree_sitter import Node

_PUNCTUATION = frozenset({"(", ")", "{", "}", ",", ";", "line_continuation", "empty_statement"})
# Here the brackets mean something, even around a single item.
_ALWAYS_NESTED = frozenset(
    {"tuple", "set", "object", "argument_list", "arguments", "object_pattern"}
)
_STRINGS = frozenset({"string", "concatenated_string"})
_NUMBERS = frozenset({"integer", "float", "number"})
_OPEN, _CLOSE = b"\1", b"\2"
_BYTES = 6


def of(nodes: list[Node]) -> str:
    tokens: list[bytes] = []
    waiting: list[Node | bytes] = [*nodes]
    while waiting:
        node = waiting.pop()
        if isinstance(node, bytes):
            tokens.append(node)
        elif node.type in _STRINGS:
            waiting += reversed(_string(node))
        elif not node.child_count or node.type.endswith("string_literal"):
            tokens.append(_token(node))
        else:
            children = _counted(node)
            is_nested = len(children) != 1 or node.type in _ALWAYS_NESTED
            waiting += [_CLOSE, *reversed(children), _OPEN] if is_nested else children
    return hashlib.blake2b(b"\0".join(tokens), digest_size=_BYTES).hexdigest()


def _counted(node: Node) -> list[Node | bytes]:
    children: list[Node | bytes] = [one for one in node.children if not _is_ignored(one)]
    key = node.child_by_field_name("key") if node.type == "pair" else None
    if key and key.type in ("string", "property_identifier") and _is_in_object(node):
        # A formatter may add or drop the quotes of a property's name.
        children[0] = (key.text or b"").strip(b"'\"")
    if node.type == "new_expression" and node.children[-1].text == b"()":
        del children[-1]
    if node.type == "union_type" and len(children) == 2:
        # TypeScript allows a bar before the first alternative.
        del children[0]
    return children


def _is_in_object(pair: Node) -> bool:
    return pair.parent is not None and pair.parent.type == "object"


def _is_ignored(node: Node) -> bool:
    kind = node.type
    if kind in _PUNCTUATION or kind.endswith("comment"):
        return True
    if kind == "expression_statement":
        # A docstring.
        first = node.child(0)
        return node.child_count == 1 and first is not None and first.type in _STRINGS
    if kind in ("jsx_text", "jsx_expression"):
        is_comment = kind == "jsx_expression" and all(map(_is_ignored, node.children))
        return is_comment or (node.text or b"").strip() in (b"", b'{" "}', b"{' '}")
    # Python gives a body with nothing but a comment or a docstring a `pass`, or none.
    return kind == "pass_statement"


def _token(node: Node) -> bytes:
    text = (node.text or b"").replace(b"\r\n", b"\n")
    if node.type in _NUMBERS:
        text = re.sub(rb"\.0*(?=e|\Z)", b".", re.sub(rb"(\.\d*[1-9])0+", rb"\1", text.lower()))
        return text.removeprefix(b"0") if text.startswith(b"0.") else text.replace(b"e+", b"e")
    if node.type == "preproc_arg" or node.type.startswith("#"):
        return re.sub(rb'("(?:\\.|[^"\\])*")|/\*(?s:.*?)\*/|//.*|\\\n|\s+', rb"\1", text)
    return b" ".join(text.split()) if node.type == "jsx_text" else text


def _string(node: Node) -> list[Node | bytes]:
    """Return a string's text and expressions, however it is quoted or split into pieces."""
    pieces = node.children if node.type == "concatenated_string" else [node]
    parts: list[Node | bytes] = []
    text = b'"'
    inner = [(piece, part) for piece in pieces for part in piece.children or [piece]]
    for piece, part in inner:
        if part.type == "interpolation":
            parts += [text, part]
            text = b""
        elif part.type == "string_start":
            prefix = (part.text or b"").lower()
            text += b"b" if b"b" in prefix and text == b'"' else b""
            text += b"r" if b"r" in prefix and b"\\" in (piece.text or b"") else b""
        elif part.type not in ("string_end", "'", '"', "comment", "line_continuation"):
            text += re.sub(rb"""\\(['"])""", rb"\1", _token(part))
    return [*parts, text]
