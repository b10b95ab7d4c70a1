"""A memory's Markdown as a tree that the page builds its elements from, or as plain text.

A node of the tree is a string, or a list of a tag, its attributes and its children. No HTML is ever
made or read, so stored HTML stays text.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

from markdown_it.token import Token

from lorepath.graph.page.parsing import parse

Node = str | list[Any]
# Given a link's target, and whether it is `[label](target)`, returns the id that it leads to.
# An empty target is the text's own memory.
Resolve = Callable[[str, bool], str | None]

_OUTSIDE = re.compile(r"https?://|mailto:", re.IGNORECASE)
_BARE_ADDRESS = re.compile(r"(https?://(?:[^\s<>()\"]|\(\w*\))*(?:[\w/=#]|\(\w*\)))")
# Logseq's `name:: value`, alone on its line.
_BLOCK_PROPERTY = re.compile(r"^(?:- )?[^\s:]+::(?: .*)?$", re.MULTILINE)
# What a page's name may be, unlike the inside of `[[ -f x ]]` or of `[[1, 2], [3, 4]]`.
_PAGE_NAME = re.compile(r"(?=.*[^\W\d])[^\s\[\]](?:[^\[\]]*[^\s\[\]])?")
_INLINE_TAGS = frozenset({"a", "code", "em", "s", "span", "strong"})
# Deeper elements are left out, though not their text.
_DEEPEST = 60


def tree(text: str, resolve: Resolve, *, is_note: bool) -> list[Node]:
    """The blocks of a text."""
    return _nested(parse(text, is_note=is_note), resolve)


def plain(text: str, *, is_note: bool) -> str:
    """What a reader sees of a text, without its markup and its blocks' properties."""
    # The text may be cut from the middle of a list, where indentation would make code of it.
    unindented = "\n".join(line.lstrip() for line in text.splitlines())
    bare = _BLOCK_PROPERTY.sub("", unindented)
    return "".join(_texts(tree(bare, lambda target, is_markdown: None, is_note=is_note)))


def _texts(nodes: list[Node]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, str):
            yield node
            continue
        tag, _, *children = node
        yield from _texts(children)
        if tag not in _INLINE_TAGS:
            yield " "


def _nested(tokens: list[Token], resolve: Resolve) -> list[Node]:
    """The nodes that a flat list of opening, closing and other tokens stands for."""
    top: list[Node] = []
    open_elements = [top]
    links_open = 0
    for token in tokens:
        if token.hidden:
            continue
        if token.tag == "a":
            links_open += token.nesting
        if token.nesting < 0:
            open_elements.pop()
        elif token.nesting == 0:
            open_elements[-1] += _leaves(token, resolve, is_in_link=links_open > 0)
        elif len(open_elements) > _DEEPEST:
            open_elements.append(open_elements[-1])
        else:
            element = _element(token, resolve)
            open_elements[-1].append(element)
            open_elements.append(element)
    return top


def _element(token: Token, resolve: Resolve) -> list[Any]:
    if token.type == "link_open":
        return _link(str(token.attrs["href"]), resolve)
    if token.type == "heading_open":
        # The memory's title is the page's first level.
        return [f"h{min(6, int(token.tag[1]) + 1)}", {}]
    attributes = {}
    if "start" in token.attrs:
        attributes["start"] = str(token.attrs["start"])
    if "style" in token.attrs:
        attributes["align"] = str(token.attrs["style"]).removeprefix("text-align:")
    return [token.tag, attributes]


def _leaves(token: Token, resolve: Resolve, *, is_in_link: bool) -> list[Node]:
    match token.type:
        case "inline":
            return _nested(token.children or [], resolve)
        case "fence" | "code_block":
            return [["pre", {}, ["code", {}, token.content]]]
        case "code_inline":
            return [["code", {}, token.content]]
        case "softbreak" | "hardbreak" | "hr":
            return [[token.tag, {}], "\n"]
        case "image":
            # A picture is never fetched. It stands as a link to itself.
            label = f"[{token.content or 'picture'}]"
            return [label if is_in_link else [*_link(str(token.attrs["src"]), resolve), label]]
        case "wiki_link":
            return [_wiki_link(token, resolve)]
        case "tag" if not is_in_link and (id := resolve(token.content[1:], False)):
            # In Logseq, a tag is a link to a page.
            return [["a", {"memory": id}, token.content]]
        case "definition":
            return [["p", {}, *_with_bare_links(token.content)]]
        case "text" if not is_in_link:
            return _with_bare_links(token.content)
    return [token.content]


def _with_bare_links(text: str) -> list[Node]:
    parts = enumerate(_BARE_ADDRESS.split(text))
    return [["a", {"href": part}, part] if at % 2 else part for at, part in parts if part]


def _link(address: str, resolve: Resolve) -> list[Any]:
    """An empty element for a Markdown link: to the web, to a note, or else to nowhere."""
    if _OUTSIDE.match(address):
        return ["a", {"href": address}]
    path, _, heading = address.partition("#")
    for target in (path, address):
        if id := resolve(unquote(target).strip(), True):
            return ["a", {"memory": id, "heading": unquote(heading)}]
    return ["span", {"title": unquote(address)}]


def _wiki_link(token: Token, resolve: Resolve) -> Node:
    inside = token.content.replace("\\|", "|")
    first, _, second = inside.partition("|")
    if "href" in token.attrs:
        return [*_link(str(token.attrs["href"]), resolve), second or first]
    # Obsidian has the label last, and Dendron has it first. In Logseq all of it is the name.
    for address, label in ((first, second or first), (second, first)):
        target, _, heading = address.partition("#")
        if address and (id := resolve(target.strip(), False)):
            return ["a", {"memory": id, "heading": heading.rpartition("#")[2]}, label]
    if id := resolve(inside, False):
        return ["a", {"memory": id}, inside]
    if _PAGE_NAME.fullmatch(inside):
        return ["span", {"title": first}, second or first]
    return f"[[{token.content}]]"
