"""Finding a name's definitions in a source file, with tree-sitter.

The grammars' names for their nodes seldom clash, so one set of tables serves all the languages.
"""

import math
import re
import time
from collections.abc import Iterator
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import NamedTuple

import tree_sitter
from tree_sitter import Node

from lorepath.repository.code import fingerprints
from lorepath.repository.code.languages import Language


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FUNCTIONS = _names(
    """function_definition function_declaration generator_function_declaration method_definition
    method_declaration function_item macro_definition preproc_def preproc_function_def"""
)
_FUNCTION_VALUES = _names(
    "arrow_function function_expression generator_function lambda func_literal"
)
_TYPES = _names(
    """class_definition class_declaration abstract_class_declaration class interface_declaration
    enum_declaration record_declaration annotation_type_declaration type_alias_declaration type_spec
    type_alias struct_item enum_item union_item trait_item type_item struct_specifier enum_specifier
    union_specifier type_definition"""
)
# Each of these is a definition only outside a function, or if its value is a function.
_CONSTANTS = _names(
    """assignment assignment_expression variable_declarator field_definition public_field_definition
    enum_assignment const_spec var_spec const_item static_item enum_constant enumerator
    init_declarator"""
)
_BODIES = _FUNCTIONS | _FUNCTION_VALUES | {"constructor_declaration", "static_initializer"}
_C_DECLARATORS = _names(
    "function_declarator pointer_declarator array_declarator parenthesized_declarator"
)
_NAME_FIELDS = ("name", "left", "property", "key", "declarator")
# The nodes around a definition that hold its decorators, its modifiers or its type.
_WRAPPERS = _names("decorated_definition field_declaration constant_declaration")
_OTHER_OWNERS = ("variable_declarator", "internal_module")
_NO_OWNERS = ("", "constructor")
# These come before a definition, as nodes of their own.
_ANNOTATIONS = ("decorator", "attribute_item")
# The processor time that parsing one file, or finding one name in it, may take.
_SECONDS = 0.4
_CHUNK = 2_048
# A larger definition is data, and gets no fingerprint.
_LARGEST = 100_000
_MOST_PLACES = 5_000
_DEEPEST = 100


class Defined(NamedTuple):
    # The class, type, object or function that it is in, or "".
    owner: str
    # "" for a class or another type, whose changes don't count.
    fingerprint: str
    # Where it is among the file's bytes.
    start: int
    end: int


class TooHard(Exception):
    """The file would take too long to parse, or would crash the parser."""


class Source:
    def __init__(self, language: Language, data: bytes) -> None:
        # Python's grammar overruns a buffer at about 500 levels of indentation.
        if re.search(rb"[\r\n][ \t\f]{250}", data):
            raise TooHard
        self._data = data
        self._has_macros = language.has_macros
        deadline = time.thread_time() + _SECONDS

        def read(offset: int, point: object) -> bytes:
            return data[offset : offset + _CHUNK] if time.thread_time() < deadline else b""

        self._root = tree_sitter.Parser(_grammar(language)).parse(read).root_node
        if time.thread_time() >= deadline:
            raise TooHard
        # A node's text is read in the same way.
        deadline = math.inf

    def definitions(self, name: str) -> list[Defined] | None:
        """Return the name's definitions, or None if a syntax error or a macro may hide one."""
        found = []
        is_in_doubt = False
        deadline = time.thread_time() + _SECONDS
        for node in self._uses(name):
            if time.thread_time() > deadline:
                return None
            if defining := _defining(node):
                found.append(_described(defining, node))
            elif not is_in_doubt:
                is_in_doubt = self._may_be_hidden(node)
        return None if is_in_doubt and not found else found

    def _may_be_hidden(self, name: Node) -> bool:
        if name.parent and name.parent.type == "token_tree":
            return _text(name.prev_sibling) in ("fn", "const", "static", "ref", "struct", "enum")
        # Most C has some error to a parser that knows no macros, so only a nearby one counts.
        if self._root.has_error and self._has_macros:
            return any(one.is_error for one in _ancestors(name))
        return self._root.has_error

    def _uses(self, name: str) -> Iterator[Node]:
        places = re.finditer(re.escape(name.encode()) + rb"(?!\w)", self._data)
        for place, _ in zip(places, range(_MOST_PLACES), strict=False):
            node = self._root.descendant_for_byte_range(*place.span())
            # A private member of JavaScript begins with `#`.
            if node and node.type.endswith("identifier") and _text(node).lstrip("#") == name:
                yield node


@cache
def _grammar(language: Language) -> tree_sitter.Language:
    """Load only the grammar's extension, since its package takes ten times as long to import."""
    package = find_spec(language.module)
    spec = package and PathFinder.find_spec("_binding", package.submodule_search_locations)
    if not spec:
        raise ModuleNotFoundError(f"No module named '{language.module}._binding'")
    return tree_sitter.Language(getattr(module_from_spec(spec), language.function)())


def _text(node: Node | None) -> str:
    return ((node and node.text) or b"").decode(errors="replace")


def _ancestors(node: Node) -> Iterator[Node]:
    for _ in range(_DEEPEST):
        if (parent := node.parent) is None:
            return
        yield (node := parent)


def _is_name_of(parent: Node, node: Node) -> bool:
    return any(node in parent.children_by_field_name(field) for field in _NAME_FIELDS)


def _defining(name: Node) -> Node | None:
    """Return the node that defines this name here, if one does."""
    node = name
    for parent in _ancestors(name):
        if not _is_name_of(parent, node) and parent.type != "parenthesized_declarator":
            return None
        # C wraps a name in its declarators, and JavaScript may assign to `Cart.prototype.total`.
        if parent.type not in _C_DECLARATORS and parent.type != "member_expression":
            return parent if _is_definition(parent) else None
        node = parent
    return None


def _is_definition(node: Node) -> bool:
    if node.type in _FUNCTIONS:
        return True
    if node.type in _TYPES:
        return not node.type.endswith("_specifier") or bool(node.child_by_field_name("body"))
    value = node.child_by_field_name("value") or node.child_by_field_name("right")
    if node.type == "pair" or node.type in _CONSTANTS:
        if value and (value.type in _FUNCTION_VALUES or _wraps_a_function(node, value)):
            return True
        left = node.child_by_field_name("left") if node.type == "assignment_expression" else None
        if left and left.type != "member_expression":
            return False
        is_import = value and (value.text or b"").startswith((b"require(", b"await import("))
        is_listed = node.type in ("const_spec", "enum_constant", "enumerator")
        if node.type != "pair" and (value or is_listed) and not is_import:
            return _BODIES.isdisjoint(one.type for one in _ancestors(node))
    return False


def _wraps_a_function(node: Node, value: Node) -> bool:
    """Whether it is like React's `const submit = useCallback(() => ...)`."""
    if node.type != "variable_declarator" or value.type != "call_expression":
        return False
    called = _text(value.child_by_field_name("function")).rpartition(".")[2]
    return called in ("useCallback", "useMemo", "memo", "forwardRef", "debounce", "throttle")


def _annotations(node: Node) -> Iterator[Node]:
    while (earlier := node.prev_named_sibling) is not None:
        if earlier.type in _ANNOTATIONS and not _text(earlier).startswith("#[doc"):
            yield earlier
        elif not earlier.type.endswith("comment") and earlier.type not in _ANNOTATIONS:
            return
        node = earlier


def _described(node: Node, name: Node) -> Defined:
    value = node.child_by_field_name("value") or node.child_by_field_name("right")
    is_type = node.type in _TYPES or bool(value and value.type == "class")
    whole = node
    if node.parent and node.parent.type in _WRAPPERS:
        siblings = node.parent.children_by_field_name("declarator")
        whole = node if len(siblings) > 1 else node.parent
    parts = [whole, *_annotations(whole)]
    is_data = whole.end_byte - whole.start_byte > _LARGEST
    fingerprint = "" if is_type or is_data else fingerprints.of(parts)
    return Defined(_owner(node, name), fingerprint, parts[-1].start_byte, whole.end_byte)


def _owner(node: Node, name: Node) -> str:
    if receiver := node.child_by_field_name("receiver"):
        return _last_name(_text(receiver))
    if name.parent and name.parent.type == "member_expression":
        holder = _text(name.parent.child_by_field_name("object")).removesuffix(".prototype")
        if holder != "this":
            return "" if holder.endswith("exports") else _last_name(holder)
    for above in _ancestors(node):
        if above.type == "impl_item":
            return _last_name(_text(above.child_by_field_name("type")))
        is_named = above.type in _TYPES | _FUNCTIONS or above.type in _OTHER_OWNERS
        if is_named and (own := _text(above.child_by_field_name("name"))) not in _NO_OWNERS:
            return own
    return ""


def _last_name(text: str) -> str:
    """Return `Cart` for Go's `(c *Cart[T])`, and for Rust's `&'a shop::Cart<T>`."""
    names = re.findall(r"\w+", re.split(r"(?<=\w)[<\[]", text[:200])[0])
    return names[-1] if names else ""
